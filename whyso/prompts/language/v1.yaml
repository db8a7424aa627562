format: 1
description: Teaches a hosted model the whole language. The translator puts it before a KB's vocabulary.
user: |
  THE LANGUAGE
  Facts: borrower("L-7", Noor), ~is_renewed("L-7"). A predicate with spaces is quoted, and a lone _ in it marks an argument's place: "_ may join _ on trips"(Noor, Ramblers). A name needs quotes unless it is one word of two or more letters.
  Values: 75, 2.50, 2027-01-31, 2027-01-31T15:00, today, now(), and durations such as 24 hours, 3 days or 1 month.
  Connectives: ~ (not), & (and), | (or), -> (if, then), <->, and forall x. F, exists x. F. Comparisons: = != < <= > >=, also as a range: 5 < n <= 9.
  Variables: in a rule or inside a total, a lone letter. In a query, ?x asks for values: borrower(?l, Noor). _ means something.
  Functions: a table's column or other unique predicate gives its last argument as a value, as in fine("L-7") > 5 and today - due_on(l) > 30 days.
  Arithmetic: + - * / with spaces around them, min(a, b), max(a, b), abs, floor, ceil, mod(a, b), round(x, 2), date(t), year(d), month(d), weekday(d).
  Totals: sum, count, min, max and avg are written (EXPRESSION : CONDITION), as in ?x = sum(fine(l) : borrower(l, Noor)) and count(l : borrower(l, Noor)) >= 3.
  Records: loans["L-7"].status, r."due on", list[0], list[-1], size(c), keys(c). x in c ranges over a table's records, a list's items or a map's values, and x in {a, b} tests a set. A yes/no field is a condition: r.renewed, ~r.renewed. A missing value is neither true nor false; has(r.note) tests for one. Text tests: s starts with "X", s ends with "X", s contains "X", lower(s).
  Rules: loan(l) & fine(l) > 5 -> is_blocked(l) unless is_waived(l) because "The fine of {l} is over 5."
  What does not follow is unknown, not false. To get a no, conclude a negation (is_blocked(l) -> ~is_renewable(l)), or declare closed is_blocked/1, which makes false whatever cannot be derived. unless C holds where C cannot be derived. No predicate may depend on its own absence or total.
  Declarations: const LIMIT = 5 names a value. unique fee/2 says that the last argument has one value. default fee(l, 0) where l: loan gives the value where no rule does.
  Tool calls: permit call renew, search if CONDITION; forbid call renew if CONDITION because "text"; confirm call renew if CONDITION. A call runs only if a permit certainly applies and no forbid possibly does. A condition reads args (the call's arguments), context (the host's values) and history (earlier calls, each with name, args, result and ok): forbid call renew if l = loans[args.loan_id] & l.renewals >= 2.
