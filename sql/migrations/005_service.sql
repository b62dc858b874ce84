-- Facts: what the operator was told, and what readers were told before a restore.

CREATE TABLE notices (
    topic VARCHAR NOT NULL,  -- notices of one topic are not repeated for a while
    noticed_at TIMESTAMP NOT NULL,  -- UTC
    headline VARCHAR NOT NULL,
    detail VARCHAR NOT NULL,
    queued BOOLEAN NOT NULL  -- whether mail of it has been put in the queue
);

-- Mail that went out between a backup and its restore. A row leaves when it has stopped a repeat.
CREATE TABLE mail_before_restore (digest VARCHAR NOT NULL);
