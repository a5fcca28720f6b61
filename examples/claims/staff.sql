CREATE TABLE staff (
    login text PRIMARY KEY,
    name text NOT NULL,
    grade integer NOT NULL,
    spending_limit numeric(8, 2) NOT NULL
);

INSERT INTO staff VALUES
    ('kim', 'Kim Okafor', 3, 500),
    ('lee', 'Lee Marchetti', 4, 750),
    ('sam', 'Sam Virtanen', 2, 250);
