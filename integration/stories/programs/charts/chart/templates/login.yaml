apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
data:
  password: {{ default (randAlphaNum 20) .Values.password | b64enc }}
