-- One row per chain of a crystal structure with 20 or more known and 20 or more observed residues.
--   digest: The entry's digest when the chain was paired.
--   family: Chains linked by 90% identity, named after the first of them.
--   role: panel (is paired), extra (the entry has a better copy of the chain), copy (another
--     entry holds the same coordinates) or surplus (the family's panel is full).
--   anchor_entry: The panel entry that this chain is read against; its own if it is on the panel.
--   anchor_chain: The chain of that entry.
--   anchor_blocks: The alignment to the anchor, as in pairs.blocks; this chain is a.
create table family_chains (
    entry_id varchar not null,
    chain_id varchar not null,
    digest varchar not null,
    family varchar not null,
    role varchar not null,
    anchor_entry varchar,
    anchor_chain varchar,
    anchor_blocks integer[][]
);

-- One row per pair of chains from two different crystal structures, at 90% identity or more.
--   pair_id: A checksum of the two chains' names.
--   family: Chains linked by 90% identity, named after the first of them.
--   entry_a: The entry whose id sorts first.
--   chain_a: Its chain.
--   entry_b: The other entry.
--   chain_b: Its chain.
--   identity: Identical residues over the shorter sequence's known residues and gaps, from 0 to 1.
--   blocks: The gapped alignment, as runs of [first position in a, first position in b, length].
--   ungapped_shift: Position in b less position in a under the best ungapped alignment; NULL if
--     that is under 90% identity.
create table pairs (
    pair_id ubigint not null,
    family varchar not null,
    entry_a varchar not null,
    chain_a varchar not null,
    entry_b varchar not null,
    chain_b varchar not null,
    identity double not null,
    blocks integer[][] not null,
    ungapped_shift integer
);
