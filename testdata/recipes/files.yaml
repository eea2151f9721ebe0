# The files that every recipe in docs/recipes.md reads.
files:
  invoices:
    paths: invoices.csv
    fields:
      - {name: invoice, type: number}
      - region
      - customer
      - {name: issued, type: date}
      - {name: amount, type: number, decimals: 2}
  payments:
    paths: payments.csv
    fields:
      - {name: invoice, type: number}
      - {name: paid, type: number, decimals: 2}
