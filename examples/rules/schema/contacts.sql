CREATE TABLE contacts (
    name TEXT,
    email TEXT,
    id INTEGER PRIMARY KEY
);
