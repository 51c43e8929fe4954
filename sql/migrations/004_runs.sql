-- One row per run: one arm trained with one seed, or one set of another tool's predictions.
--   run_id: Identifies the run; numbered in the order in which runs were planned.
--   dataset_id: The version of the dataset.
--   arm: The arm's name, followed by any settings that were varied, as in head:radius=4.
--   seed: NULL for a run that draws nothing at random or that pools several seeds.
--   torsion: What it predicts: phi, psi, both, class or partner.
--   settings: Every setting of the run, as JSON.
--   version: The version of dihedb that made it.
--   weight_count: How many weights it has.
--   best_epoch: The epoch whose weights were kept; 0 is the start.
--   leaked_chains: Test chains known to be related to what it was trained on.
--   needs: The runs that it builds on: an ensemble's members, or a first stage.
create table runs (
    run_id integer not null,
    dataset_id integer not null,
    arm varchar not null,
    seed bigint,
    torsion varchar not null,
    settings varchar not null,
    version varchar not null,
    weight_count bigint,
    best_epoch integer,
    leaked_chains integer,
    needs integer[]
);

-- One row per run that has weights.
--   run_id: The run.
--   weights: In the safetensors format.
create table run_weights (
    run_id integer not null,
    weights blob not null
);

-- One row per epoch of each network of a run.
--   run_id: The run.
--   network: Which of the run's networks, where it trains several: helix or sheet.
--   epoch: From 1.
--   residues: Residues of the training chains that the epoch went over.
--   train_nll: Mean loss on the training targets during the epoch.
--   validation_nll: Mean loss on the validation targets after it.
--   seconds: Wall time of the training pass alone.
create table epochs (
    run_id integer not null,
    network varchar,
    epoch integer not null,
    residues bigint,
    train_nll double,
    validation_nll double,
    seconds double
);

-- One row per run, torsion and residue for which there is both a prediction and a truth.
--   run_id: The run.
--   torsion: phi, psi or class.
--   split: train, validation or test.
--   label: The true class by the dataset's label source: H, E, C or NULL.
--   observed: The true angle in degrees; NULL for a class.
--   predicted: The predicted angle in degrees; NULL for a class.
--   expected_error: The error in degrees that the predictor itself expects, if it says.
--   predicted_label: The predicted class; NULL for an angle.
create table predictions (
    run_id integer not null,
    entry_id varchar not null,
    chain_id varchar not null,
    position integer not null,
    torsion varchar not null,
    split varchar not null,
    label varchar,
    observed double,
    predicted double,
    expected_error float,
    predicted_label varchar
);

-- One row per run of the partner matcher, split and way of ranking candidates.
--   run_id: The run.
--   split: validation or test.
--   method: matcher, separation or mixture.
--   identity_weight: Weight of the matcher's score beside the log prior on separation.
--   n: Residues with a partner in their own chain.
--   correct: Those whose first choice is the partner.
create table partner_choices (
    run_id integer not null,
    split varchar not null,
    method varchar not null,
    identity_weight double,
    n bigint not null,
    correct bigint not null
);

-- One row per dataset, population and torsion: the best single angle for its training residues.
--   dataset_id: The version of the dataset.
--   population: core (helix and sheet), helix, sheet, coil or all.
--   torsion: phi or psi.
--   angle: The angle with the least mean error, to 1°.
--   modal_angle: The centre of the fullest 5° bin.
create table constants (
    dataset_id integer not null,
    population varchar not null,
    torsion varchar not null,
    angle double not null,
    modal_angle double
);

-- One row per run, torsion, split and population; filled by summarise_scores.
--   run_id: The run.
--   torsion: phi or psi.
--   split: train, validation or test.
--   population: core (helix and sheet), helix, sheet, coil or all.
--   n: Residues scored.
--   mae: Mean absolute circular error in degrees.
--   median: Median error in degrees.
--   p90: 90th percentile of the error in degrees.
--   within_10: Share of residues within 10°, from 0 to 1.
--   within_30: Share of residues within 30°, from 0 to 1.
create table run_scores (
    run_id integer not null,
    torsion varchar not null,
    split varchar not null,
    population varchar not null,
    n bigint not null,
    mae double not null,
    median double not null,
    p90 double not null,
    within_10 double not null,
    within_30 double not null
);

-- One row per run, torsion and decile of error on test cores; filled by summarise_deciles.
--   run_id: The run.
--   torsion: phi or psi.
--   decile: From 1; 10 is the worst.
--   n: Residues in the decile.
--   mae: Their mean error in degrees.
--   min_error: Their least error in degrees.
--   max_error: Their greatest error in degrees.
--   sheet_n: How many of them are sheet.
--   other_basin_n: How many are predicted nearer the other class's basin than their own class's.
create table run_deciles (
    run_id integer not null,
    torsion varchar not null,
    decile integer not null,
    n bigint not null,
    mae double not null,
    min_error double not null,
    max_error double not null,
    sheet_n bigint not null,
    other_basin_n bigint not null
);

-- One row per run, torsion and test chain with helix or sheet; filled by summarise_chains.
--   run_id: The run.
--   torsion: phi or psi.
--   n: Helix and sheet residues scored.
--   mae: Their mean error in degrees.
--   core_fraction: The share of the chain's scored residues that are helix or sheet.
--   footprint: Checksum of which of the chain's residues those are.
create table run_chains (
    run_id integer not null,
    torsion varchar not null,
    entry_id varchar not null,
    chain_id varchar not null,
    n bigint not null,
    mae double not null,
    core_fraction double not null,
    footprint ubigint not null
);

-- One row per run of a class predictor, split, class and guess; filled by summarise_confusion.
--   run_id: The run.
--   split: validation or test.
--   label: The true class.
--   predicted_label: The predicted class.
--   n: Residues.
create table run_confusion (
    run_id integer not null,
    split varchar not null,
    label varchar not null,
    predicted_label varchar not null,
    n bigint not null
);

-- One row per ordered pair of comparable runs, on test cores; filled by correlate_errors.
--   run_id: One run.
--   torsion: Its torsion.
--   other_run_id: The other run.
--   other_torsion: Its torsion.
--   n: Residues that both score.
--   r: Pearson correlation of their absolute errors.
--   decile_overlap: The share of the run's worst decile that is in the other's; 0.1 by chance.
--   other_mae_worst: The other's mean error in degrees on the run's worst decile.
--   other_mae_rest: The other's mean error in degrees on the remaining residues.
create table run_correlations (
    run_id integer not null,
    torsion varchar not null,
    other_run_id integer not null,
    other_torsion varchar not null,
    n bigint not null,
    r double,
    decile_overlap double,
    other_mae_worst double,
    other_mae_rest double
);

-- One row per run, torsion and set of residues that it shares with others; see resample_errors.
--   run_id: The run.
--   torsion: phi or psi.
--   footprint: Names the test core residues of some run; the row covers those this one also has.
--   n: Residues covered.
--   clusters: Clusters that they lie in.
--   mae: The run's mean error on them in degrees.
--   resampled_mae: The same in each of 1,000 resamples of the clusters, which all runs share.
create table run_resamples (
    run_id integer not null,
    torsion varchar not null,
    footprint ubigint not null,
    n bigint not null,
    clusters bigint not null,
    mae double not null,
    resampled_mae float[] not null
);
