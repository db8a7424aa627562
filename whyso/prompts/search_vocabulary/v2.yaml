format: 1
description: As v1, with the tables' fields.
default: true
user: |
  Look up the predicates and names that the knowledge base uses, with an example of each,
  and its tables, with the path and type of each field.
  Call it first if you do not know how to write a claim.
