-- The uid of the idea that a loose end became, so that a repeated request can name it.
ALTER TABLE loose_ends ADD COLUMN idea TEXT;
