# The chart's own value. All the others come from plimsoll.
maxUnavailable: 1
