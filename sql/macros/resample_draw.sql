-- Which of n units, counted from 0, a bootstrap's resample takes on a given draw. It is the same
-- in every run and every version of DuckDB.
create or replace macro resample_draw(resample, draw, n) as
(md5_number_lower(resample || '/' || draw) % n::ubigint)::bigint;
