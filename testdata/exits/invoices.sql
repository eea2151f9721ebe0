-- The rows of invoices.csv, for PostgreSQL.
create table invoices (invoice integer primary key, instalments integer not null, amount numeric(12, 2) not null);
insert into invoices values (1002, 1, 75.50), (1001, 3, 1000.00), (1004, 0, 0.00), (1003, 2, -0.25);
