apiVersion: v2
name: web-agent
description: A realtime agent with a disruption budget, made from the values that plimsoll's translators give
version: 0.1.0
