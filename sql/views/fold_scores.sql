-- One row per run and folded chain: how good its distogram and its model are.
--   mirrored: Whether the mirror image has the true fold (TM-score over 0.5) and fits better.
create or replace view fold_scores as
select
    run_id,
    datasets.dataset,
    runs.arm,
    runs.seed,
    folds.* exclude (run_id),
    folds.mirror_tm_score > greatest(folds.tm_score, 0.5) as mirrored,
    runs.leaked_chains
from folds
inner join runs using (run_id)
inner join datasets using (dataset_id);
