-- DuckDB 2 stores if() in a view as a call of its own built-in macro, which 1.x clients lack. This
-- copy in the file lets them run those views.
create or replace macro if(test, if_true, if_false) as
case when test then if_true else if_false end;
