-- One row per aligner and sequence; each has been compared with all others of its aligner.
--   aligner: pyopal or mmseqs.
--   sequence_id: md5_number_lower(sequence).
--   sequence: One-letter codes.
create table searched_sequences (
    aligner varchar not null,
    sequence_id ubigint not null,
    sequence varchar not null
);

-- One row per aligner and pair of different sequences with a significant local alignment.
--   aligner: pyopal or mmseqs.
--   sequence_a: The sequence_id of one sequence; each pair stands once.
--   sequence_b: The sequence_id of the other.
--   score: Of the alignment, under BLOSUM62 with gaps of 11 + length.
--   identity: Identical residues per column of the alignment, gaps included, from 0 to 1.
--   coverage_a: The share of the first sequence that the alignment spans.
--   coverage_b: The share of the second sequence that the alignment spans.
create table sequence_hits (
    aligner varchar not null,
    sequence_a ubigint not null,
    sequence_b ubigint not null,
    score integer not null,
    identity double not null,
    coverage_a double not null,
    coverage_b double not null
);

-- One row per version of a dataset: a frozen selection of chains, their split and their labels.
--   dataset_id: Identifies this version.
--   dataset: The name; name@version once a later version has taken the name over.
--   name: The name, whatever the version.
--   version: From 1.
--   selection: The SQL condition on selectable_chains that chose the chains.
--   origins: The origins of entries that were let in.
--   labels: Where classes come from: deposited, dssp or by-number.
--   split: How chains were split: cluster, date, hash, or none if all are test chains.
--   split_seed: Seed of the split.
--   test_only: Whether this is a benchmark, which later datasets keep out of training.
--   all_chains: Whether chains at 90% identity to another were kept.
--   aligner: What found the relatives: pyopal or mmseqs.
--   inputs_digest: Checksum of the settings, matching chains and benchmarks when last checked.
--   digest: Checksum of the settings, members and split.
create table datasets (
    dataset_id integer not null,
    dataset varchar not null,
    name varchar not null,
    version integer not null,
    selection varchar not null,
    origins varchar[] not null,
    labels varchar not null,
    split varchar not null,
    split_seed bigint not null,
    test_only boolean not null,
    all_chains boolean not null,
    aligner varchar not null,
    inputs_digest varchar not null,
    digest varchar not null
);

-- One row per chain of a dataset, as it was when the dataset was made.
--   dataset_id: The version of the dataset.
--   split: train, validation or test.
--   cluster: From 1, within the dataset; relatives share it.
create table dataset_members (
    dataset_id integer not null,
    entry_id varchar not null,
    chain_id varchar not null,
    sequence varchar not null,
    split varchar not null,
    cluster integer not null,
    resolution double,
    release_date date
);

-- One row per position of a dataset's chain: a copy, which later ingests leave as it is.
--   dataset_id: The version of the dataset.
--   split: train, validation or test.
--   label: H, E or C by the dataset's label source; NULL if unknown.
--   partner_aa: The type of the β partner: one in this chain if there is one, the nearest first.
--   partner_position: The partner's position; NULL if it lies in another chain.
create table dataset_residues (
    dataset_id integer not null,
    entry_id varchar not null,
    chain_id varchar not null,
    position integer not null,
    segment integer not null,
    split varchar not null,
    aa varchar not null,
    phi double,
    psi double,
    label varchar,
    dssp varchar,
    rsa float,
    partner_aa varchar,
    partner_position integer
);
