# The gold items are matched by the embedded judge, so this needs no key.
agents:
  before:
    module: modeller
    function: plain
  after:
    module: modeller
    function: tidy

thresholds:
  min_pass_rate: 0.8
