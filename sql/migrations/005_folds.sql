-- One row per run and folded chain. The folded angles are the run's rows in predictions.
--   run_id: The run.
--   split: train, validation or test.
--   length: Residues folded.
--   neff: Effective sequences per residue of the alignment behind the distogram, if it had one.
--   restarts: Minimisations run.
--   potential: The lowest potential found; comparable only within one chain and run.
--   confidence: The model's mean confidence, from 0 to 100.
--   dlddt: The distogram's DLDDT against the true structure, from 0 to 1; CB, 12 or more apart.
--   tm_score: TM-score of the model against the true structure.
--   gdt_ts: GDT_TS, from 0 to 1.
--   rmsd: Of CA atoms, in Å.
--   lddt: The model's lDDT, from 0 to 1; CB, 12 or more apart, like dlddt.
--   mirror_tm_score: TM-score of the model's mirror image; above tm_score if the hand is wrong.
create table folds (
    run_id integer not null,
    entry_id varchar not null,
    chain_id varchar not null,
    split varchar not null,
    length integer not null,
    neff double,
    restarts integer not null,
    potential double not null,
    confidence double not null,
    dlddt double,
    tm_score double not null,
    gdt_ts double not null,
    rmsd double not null,
    lddt double,
    mirror_tm_score double not null
);

-- One row per run, folded chain and minimisation.
--   run_id: The run.
--   restart: From 1, in the order started.
--   origin: Where it started: fresh (from sampled torsions), pool, or mirror (of a pool member).
--   potential: Where it ended.
--   evaluations: Of the potential and its gradient.
--   tm_score: Of the backbone of lowest potential so far, which need not be this one.
create table fold_restarts (
    run_id integer not null,
    entry_id varchar not null,
    chain_id varchar not null,
    restart integer not null,
    origin varchar not null,
    potential double not null,
    evaluations integer not null,
    tm_score double not null
);

-- One row per run and residue of a folded chain. The angles alone rebuild the model.
--   run_id: The run.
--   phi: The model's φ in degrees.
--   psi: The model's ψ in degrees.
--   phi_before: The median of the φ distribution that folding was given.
--   psi_before: The same for ψ.
--   confidence: From 0 to 100: the residue's lDDT as the distogram expects it.
--   modal_distances: In Å, the distogram's most probable distance to each earlier residue.
--   true_distances: In Å, the true distance to each earlier residue; NULL if unobserved.
create table fold_residues (
    run_id integer not null,
    entry_id varchar not null,
    chain_id varchar not null,
    position integer not null,
    phi double not null,
    psi double not null,
    phi_before double not null,
    psi_before double not null,
    confidence float not null,
    modal_distances float[] not null,
    true_distances float[] not null
);
