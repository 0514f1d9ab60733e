// Unicode CLDR data, written by build-support/record_locales.js.
module.exports = `en-US
en-GB
en-CA
en-AU
en-IN
de-DE
fr-FR
es-ES
es-MX
it-IT
pt-BR
nl-NL
sv-SE
ja-JP
zh-CN
ko-KR`;
