"""Entities, columns, the schedule and the clock. The only user of esper."""
