from datetime import date

from whyso.review import Review

TODAY = date(2027, 2, 1)
CLAIMS = """Claim,Claimant,Category,Amount,Spent on,Has receipt
C1,Dana,meal,42.50,2027-01-11,yes
C2,Dana,mileage,20.00,2027-01-12,no
C3,Luis,taxi,12.00,2027-01-12,no
"""
SENTENCE = "§3, line 4: A claim above 25 needs a receipt, except for mileage."
RIGHT = "amount(c) > 25 -> needs_receipt(c) unless category(c, mileage)"
LOST_EXCEPTION = "amount(c) > 25 -> needs_receipt(c)"
LATE = 'today - "spent on"(c) > 60 days -> late(c)'
DRAFT = f"[draft] {LATE}  # line 2: A claim is late after 60 days.\n[draft] {RIGHT}  # {SENTENCE}\n"


def kb_folder(tmp_path, draft=None):
    (folder := tmp_path / "kb").mkdir(exist_ok=True)
    (folder / "claims.csv").write_text(CLAIMS)
    if draft is not None:
        (folder / "policy.kb").write_bytes(draft.encode())
    return folder


def item_for(logic, kb=None, *, beside="", **settings):
    settings.setdefault("timeout", None)
    [item] = Review(f"{beside}\n[draft] {logic}  # {SENTENCE}", kb, today=TODAY, **settings).items()
    return item


def outcomes(item):
    return {case["change"]: case["outcome"] for case in item["cases"]}
