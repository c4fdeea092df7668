PRAGMA application_id = 0;
PRAGMA user_version = 0;
PRAGMA journal_mode = delete;
BEGIN;
CREATE TABLE accounts (name, balance_gbp);
INSERT INTO accounts VALUES ('Stock', 8120);
COMMIT;
