models:
  - name: int_shift_suspects
    description: >-
      One row per shift that has suspects, with their list, best first.
