version: 1
blockers:
  - 在重要之处有两个不能同时成立的说法。
  - 照此执行会丢失数据、泄露机密，或让人未经许可就能操作。
dimensions:
  - name: 准确性
    weight: 40
    checks:
      - 陈述、数字和示例彼此一致。
      - 论断附有依据。
  - name: 完整性
    weight: 30
    checks:
      - 读者无需追问就能照着做。
      - 说明了限制和失败情形，没有遗留占位内容。
  - name: 清晰度
    weight: 30
    checks:
      - 最重要的内容在前，每件事只说一次。
      - 每个术语只有一个含义。
