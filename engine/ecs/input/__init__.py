"""Named actions and axes on physical controls, one snapshot a tick."""
