"""`ecliptic doctor`: checking that a machine draws rightly, and reporting what it has.

`report.run_checks` does it all. `machine` describes the hardware and its drivers. `pictures` draws each of
the reference `scenes`, and compares it with its picture in `files`.
scripts/make_doctor_pictures.py draws those.
"""
