apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-profile
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ include "plimsoll.labels" . }}
data:
  plimsoll.yaml: {{ toYaml .Values.profile | quote }}
