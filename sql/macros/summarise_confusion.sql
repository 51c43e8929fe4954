-- The rows of run_confusion for the runs from first_run on.
create or replace macro summarise_confusion(first_run) as table
    select run_id, split, label, predicted_label, count(*) as n
    from predictions
    where torsion = 'class' and run_id >= first_run
    group by all;
