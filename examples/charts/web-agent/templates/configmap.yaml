apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Values.configMap.name | quote }}
data: {{ toJson .Values.configMap.data }}
