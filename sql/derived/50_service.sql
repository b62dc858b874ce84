-- What the last run that had no failure started from and left behind. While both still hold,
-- another run would change nothing.
CREATE TABLE derived.finished_run (inputs VARCHAR, outputs VARCHAR, report VARCHAR);
