-- Up Migration
create table notes (text text);
