# One replica of everything, chatty logs, and any image.
version: 1
traits:
  size:
    standard: { replicas: 1 }
  pool:
    default:
      description: Any node
      config:
        LOG_FORMAT: text
    spot:
      description: Any node; dev has no spot pool
