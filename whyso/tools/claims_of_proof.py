"""Tells when a model's own words call its answer verified."""

import re

_CLAIM = re.compile(r"(?<!not )(?<!not be )\b(verifie[ds]|confirm(ed|s)|prove[dns])\b", re.IGNORECASE)


def claims_proof(reply: str) -> bool:
    return bool(_CLAIM.search(reply))
