-- The groups that a decision's author was limited to, in lower case; NULL for the whole network.
ALTER TABLE decisions ADD COLUMN decided_within VARCHAR[];
