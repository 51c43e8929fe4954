-- One row, saying what wrote this file.
--   format_version: The number of the last migration that has run.
--   written_by: The dihedb release that last upgraded the file.
--   checksum: Of the macros and views that it installed.
--   definitions: Their names. Any other belongs to the user, and is left alone.
create table dihedb_format (
    format_version integer not null,
    written_by varchar not null,
    checksum bigint not null,
    definitions varchar[] not null
);

-- One row per entry: a structure file's first model, or one id of a residue table.
--   entry_id: Lower case; the file's stem where it has no id.
--   origin: experimental, predicted, simulation, unknown or table.
--   method: Experimental method in the wwPDB's words, such as X-RAY DIFFRACTION.
--   crystal: Whether this is an experimental crystal structure.
--   resolution: In Å.
--   r_free: Free R factor; that of the X-ray data in a joint refinement.
--   space_group: Hermann–Mauguin symbol; NULL without a real cell.
--   cell_a: Cell edge a in Å.
--   cell_b: Cell edge b in Å.
--   cell_c: Cell edge c in Å.
--   cell_alpha: Cell angle α in degrees.
--   cell_beta: Cell angle β in degrees.
--   cell_gamma: Cell angle γ in degrees.
--   temperature: Of data collection, in kelvin.
--   ph: Of the crystallisation or the sample.
--   altloc_count: Protein residues with alternate conformations.
--   models: Models in the file, of which the first is read.
--   title: The entry's title.
--   authors: Authors of the entry, written as SMITH,J.A. whatever the format.
--   deposition_date: When it was deposited.
--   release_date: When it was first released.
--   path: The file that it was read from.
--   digest: Checksum of what was read, which changes whenever the entry does.
create table entries (
    entry_id varchar not null,
    origin varchar not null,
    method varchar,
    crystal boolean not null,
    resolution double,
    r_free double,
    space_group varchar,
    cell_a double,
    cell_b double,
    cell_c double,
    cell_alpha double,
    cell_beta double,
    cell_gamma double,
    temperature double,
    ph double,
    altloc_count integer,
    models integer,
    title varchar,
    authors varchar[],
    deposition_date date,
    release_date date,
    path varchar not null,
    digest varchar not null
);

-- One row per protein chain.
--   chain_id: The author's chain id; case-sensitive.
--   label_chain_id: The label_asym_id of an mmCIF file.
--   entity_id: The molecule of the entry that this chain is a copy of.
--   description: The molecule's name.
--   sequence: The full sequence, unobserved residues included; X is unknown.
--   length: Residues in the full sequence.
--   observed_count: Residues that have coordinates.
--   ec: EC numbers of the chain's own entity, parted by commas.
--   uniprot: UniProt accession.
--   has_deposited_labels: Whether the file's helix and sheet records describe this chain.
create table chains (
    entry_id varchar not null,
    chain_id varchar not null,
    label_chain_id varchar,
    entity_id varchar,
    description varchar,
    sequence varchar not null,
    length integer not null,
    observed_count integer not null,
    ec varchar,
    uniprot varchar,
    has_deposited_labels boolean not null
);

-- One row per position of a chain's full sequence, with all that is stored about it.
--   position: From 1, along the full sequence.
--   segment: From 0; rises after each break of unknown length, which no window may span.
--   auth_seq: The author's residue number; NULL if unobserved.
--   icode: Insertion code; '' if none.
--   label_seq: The label_seq_id of an mmCIF file.
--   aa: One-letter code, that of the parent for a modified residue.
--   residue_name: The name as deposited, such as MSE.
--   observed: Whether the residue has coordinates, or a row in its table.
--   has_altloc: Whether any of its atoms has alternate conformations.
--   phi: φ in degrees, in (−180, 180].
--   psi: ψ in degrees, in (−180, 180].
--   omega: ω in degrees, of the peptide bond before this residue: CA(i−1), C(i−1), N, CA.
--   chi1: χ1 in degrees.
--   chi2: χ2 in degrees.
--   ss_deposited: The depositors' class, H, E or C; NULL if no records describe the chain.
--   ss_by_number: The control that misreads record numbers as places among observed residues.
--   dssp: DSSP state: H, G, I, E, B, T, S, P or -.
--   asa: Accessible area in Å².
--   rsa: Accessible area as a share of the residue type's maximum.
--   b_factor: Mean B factor of the backbone atoms in Å²; NULL for a predicted model.
--   plddt: A predicted model's confidence, from 0 to 100.
--   n_x: N, x in Å.
--   n_y: N, y in Å.
--   n_z: N, z in Å.
--   ca_x: CA, x in Å.
--   ca_y: CA, y in Å.
--   ca_z: CA, z in Å.
--   c_x: C, x in Å.
--   c_y: C, y in Å.
--   c_z: C, z in Å.
--   o_x: O, x in Å.
--   o_y: O, y in Å.
--   o_z: O, z in Å.
--   cb_x: CB, x in Å.
--   cb_y: CB, y in Å.
--   cb_z: CB, z in Å.
create table residues (
    entry_id varchar not null,
    chain_id varchar not null,
    position integer not null,
    segment integer not null,
    auth_seq integer,
    icode varchar not null,
    label_seq integer,
    aa varchar not null,
    residue_name varchar,
    observed boolean not null,
    has_altloc boolean not null,
    phi double,
    psi double,
    omega double,
    chi1 float,
    chi2 float,
    ss_deposited varchar,
    ss_by_number varchar,
    dssp varchar,
    asa float,
    rsa float,
    b_factor float,
    plddt float,
    n_x float,
    n_y float,
    n_z float,
    ca_x float,
    ca_y float,
    ca_z float,
    c_x float,
    c_y float,
    c_z float,
    o_x float,
    o_y float,
    o_z float,
    cb_x float,
    cb_y float,
    cb_z float
);

-- One row per residue, β partner and source; each pairing stands in both directions.
--   partner_chain_id: The partner's chain, which may be another one.
--   partner_position: The partner's position in its chain.
--   source: deposited (the sheet records' registration, extended) or dssp (its bridges).
--   parallel: Whether the two strands run the same way.
create table partners (
    entry_id varchar not null,
    chain_id varchar not null,
    position integer not null,
    partner_chain_id varchar not null,
    partner_position integer not null,
    source varchar not null,
    parallel boolean not null
);

-- One row per entry and kind of bound molecule, leaving out water, buffers and cryoprotectants.
--   name: The chemical component's code.
--   copies: How many there are.
create table ligands (
    entry_id varchar not null,
    name varchar not null,
    copies integer not null
);

-- One row per file or chain that ingest left out.
--   path: The file.
--   entry_id: The entry, where the file got far enough to name one.
--   chain_id: The chain; NULL if the whole file was left out.
--   reason: The kind of cause, in a few words.
--   detail: What exactly was found, and the way out if there is one.
create table skipped (
    path varchar not null,
    entry_id varchar,
    chain_id varchar,
    reason varchar not null,
    detail varchar
);

-- One row per file that ingest has seen, so that an unchanged one is not read again.
--   path: Absolute path of the file.
--   size_bytes: Size when it was read.
--   modified_ns: Modification time when it was read.
--   entry_id: The entry that the file claims to be; NULL for a table or an unreadable file.
create table files (
    path varchar not null,
    size_bytes bigint not null,
    modified_ns bigint not null,
    entry_id varchar
);
