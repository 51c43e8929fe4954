-- One row per folded chain of a run that is not stored yet, from which a stopped run resumes.
--   arm: The run's arm.
--   seed: The run's seed.
--   inputs: A checksum of all that the fold depends on; with other inputs, it is folded anew.
--   borrowed_torsions: Whether the distogram had no torsions and took the sequence predictor's.
--   folds: The chain's row of the table of that name, as Parquet.
--   fold_restarts: Likewise.
--   fold_residues: Likewise.
create table unfinished_folds (
    dataset_id integer not null,
    arm varchar not null,
    seed bigint not null,
    entry_id varchar not null,
    chain_id varchar not null,
    inputs varchar not null,
    borrowed_torsions boolean not null,
    folds blob not null,
    fold_restarts blob not null,
    fold_residues blob not null
);
