format: 1
description: As v1, with a table's records and a total.
default: true
user: |
  List what satisfies a query in the knowledge base. Put ?x for each value to find:
  "is located in"(?x, Portugal). Join conditions with &: population(?x, ?n) & ?n > 1000.
  Go through a table with `in`: ?o in orders & ?o.status = "open". Add up: ?n = sum(i.price : i in orders["W1"].items).
