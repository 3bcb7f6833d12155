"""The paper's evidence: `specs/paper/measured.zip`, and what `docs/replication.md` quotes of it."""
