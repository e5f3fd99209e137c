# Temporal's dynamic configuration. At the default rate, every step waits about a tenth of a second longer.
history.transferProcessorMaxPollRPS:
  - value: 1000
