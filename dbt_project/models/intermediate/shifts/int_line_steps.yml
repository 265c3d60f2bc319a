models:
  - name: int_line_steps
    description: >-
      One row per step that counts, which leaves out repeats, incidents and weekly or monthly rhythms, and adds the
      steps across a new query id or a long silence.
