"""Write docs/replication.md from a database that holds the study under three label sources.

python tests/validation/replication.py study.duckdb > docs/replication.md
"""

import argparse
import functools
import itertools
from collections import Counter

import polars as pl
from paper_claims import CLAIMS, COMMON_RULES

import dihedb
from dihedb.study.arms import SEEDS

DATASETS = {"By number": "enzymes-by-number", "Depositors'": "enzymes", "DSSP": "enzymes-dssp"}
VERDICTS = ("holds", "partly", "fails", "not run")

INTRODUCTION = """\
# Replication of Harkiolakis 2026

This page sets each claim of the paper (a preprint, CC BY 4.0, with data at
doi:10.5281/zenodo.22122427) beside dihedb's figures. It is generated; the commands are at the end.

The study ran three times on the same {train:,} training, {validation:,} validation and {test:,} test
chains ({clusters:,} test clusters). Only the source of the helix and sheet labels differs:

| Labels | Meaning |
|---|---|
| By number | A deliberate misreading: the residue numbers in HELIX and SHEET records are taken as places in the list of observed residues. It shifts the labels of every chain not numbered from 1, and of everything after a gap. |
| Depositors' | The same records, resolved by residue identity. This is what the paper says that it uses. |
| DSSP | Assigned from the coordinates. |

The misreading is there because some of the paper's figures do not fit correct labels: β sheet has
φ near −120°, and the paper reports a mode of −62°. **That the paper's labels were shifted in this
way is an inference.** We had neither its code nor its chains, and the misreading does not match all
of its figures. Other differences could move any row:

- The paper has 2,588 chains, split by a hash of the id. Here no test chain has a relative in training.
- The paper does not give its initialisation, learning rate, class codewords, convolutional
  architecture or mixture weights. [The study](study.md) lists our choices; none was tuned toward the paper's figures.
- β partners, and the labels behind the floor, are never misread here, and the floor's are the depositors' in all three columns.
- There is one split. Intervals cover the choice of test clusters, not that of training chains.

## Verdicts
"""

METHOD = """
Errors are mean absolute errors in degrees on helix and sheet residues of the test split, as means
over seeds. A signed figure is a change in error on matched seeds, against `base` unless the claim
names another arm; negative is better. Intervals come from 1,000 resamples of the test clusters and
are in the view `matched_differences`. A claim **holds** if all its figures pass its rule, holds
**partly** if some do, and **fails** if none does. A figure near a rule's limit could fall either way.
"""

COMMANDS = """
## Making this page

```sh
dihedb fetch --reference --output corpus
dihedb ingest corpus --db study.duckdb
dihedb dataset enzymes-by-number --like enzymes --labels by-number --db study.duckdb
dihedb dataset enzymes-dssp --like enzymes --labels dssp --db study.duckdb
for name in enzymes enzymes-by-number enzymes-dssp; do
    dihedb study --dataset $name --db study.duckdb
done
python tests/validation/replication.py study.duckdb > docs/replication.md
```"""


class Results:
    """One dataset's rows of the views."""

    def __init__(self, view, dataset):
        self.view, self.dataset = view, dataset

    def rows(self, name, **where):
        frame = self.view(name)
        if "dataset" in frame.columns:
            frame = frame.filter(dataset=self.dataset)
        if "arm" in frame.columns:
            frame = frame.filter(~pl.col("arm").str.contains(":"))
        values = [value if isinstance(value, tuple) else (value,) for value in where.values()]
        found = []
        for wanted in itertools.product(*values):
            match = frame.filter(True, **dict(zip(where, wanted, strict=True)))
            if match.is_empty():
                raise LookupError(name)
            found.append(match.row(0, named=True))
        return found


def judge(claim, results):
    """The verdict, and our figures."""
    try:
        ours = claim.measure(results)
    except LookupError:
        return "not run", []
    passed = claim.rule.test(ours, claim.paper)
    verdict = "holds" if all(passed) else "partly" if any(passed) else "fails"
    return verdict, [figure.value for figure in ours]


def figures(claim, values):
    shown = [claim.form.format(value).replace("-", "−") for value in values if value is not None]
    return " / ".join(shown)


def table(header, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def claim_row(claim, judged):
    cells = [
        f"{figures(claim, values)} **{verdict}**" if values else verdict
        for verdict, values in judged
    ]
    return [claim.text, figures(claim, claim.paper) or "no figure", *cells, claim.rule.name]


def short_of_seeds(db):
    """Sentences that name the arms which ran with fewer seeds than the study's default."""
    short = db.sql(
        "select dataset, seeds, string_agg('`' || arm || '`', ', ' order by first_run) as arms "
        "from (select dataset, arm, count(distinct seed) as seeds, min(run_id) as first_run "
        "from runs join datasets using (dataset_id) where arm_variant(arm) = '' group by all) "
        "where seeds between 1 and ? and list_contains(?, dataset) group by all order by all",
        [len(SEEDS) - 1, list(DATASETS.values())],
    )
    return [
        f"- On `{dataset}`, with {seeds} seed{'s' * (seeds > 1)}: {arms}."
        for dataset, seeds, arms in short.iter_rows()
    ]


def page(db):
    view = functools.cache(lambda name: db.sql(f"from {name}"))
    chains = view("dataset_chains").filter(dataset="enzymes")
    clusters = chains.filter(split="test")["cluster"].n_unique()
    judged = {
        claim: [judge(claim, Results(view, dataset)) for dataset in DATASETS.values()]
        for claims in CLAIMS.values()
        for claim in claims
    }
    counts = [
        Counter(verdict for verdict, _ in column) for column in zip(*judged.values(), strict=True)
    ]
    parts = [
        INTRODUCTION.format(**Counter(chains["split"]), clusters=clusters),
        table(
            ["Claims", *DATASETS],
            [[v, *(str(c[v]) for c in counts)] for v in VERDICTS if any(c[v] for c in counts)],
        ),
        "\nThese hold with the misread labels, and fail with both kinds of correct labels:\n",
        *(
            f"- {claim.text}"
            for claim, verdicts in judged.items()
            if [verdict for verdict, _ in verdicts] == ["holds", "fails", "fails"]
        ),
        METHOD,
        table(["Rule", "A figure passes if"], [[r.name, r.meaning] for r in COMMON_RULES]),
    ]
    for topic, claims in CLAIMS.items():
        rows = [claim_row(claim, judged[claim]) for claim in claims]
        parts += [f"\n## {topic}\n", table(["Claim", "Paper", *DATASETS, "Rule"], rows)]
    parts.append(COMMANDS)
    if short := short_of_seeds(db):
        parts += [
            "\nThose commands run every arm with three seeds. To save time, the database behind this "
            "page has fewer for some arms, and none where a cell says so:\n",
            *short,
        ]
    return "\n".join(parts)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("db")
    print(page(dihedb.open(parser.parse_args().db)))
