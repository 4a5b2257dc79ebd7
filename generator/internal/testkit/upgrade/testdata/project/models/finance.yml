sources:
  - name: finance
    tables: [{name: coupon_totals}]
