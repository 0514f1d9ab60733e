// Intl.Segmenter, for characters as a reader counts them (UAX 29, without Indic conjuncts).

const { Options, chooseLocale, publish } = require('internal/intl_locale');

const EXTEND = '[\\p{Grapheme_Extend}\\p{Mc}\\p{Emoji_Modifier}]';
const EMOJI = `\\p{Extended_Pictographic}(?:${EXTEND}*\\u200d\\p{Extended_Pictographic})*`;
const HANGUL = '[\\u1100-\\u115f]+[\\u1160-\\u11ff]*';
const GRAPHEME = `\\r\\n|\\p{Cc}|(?:\\p{Regional_Indicator}{2}|${EMOJI}|${HANGUL}|[^])(?:${EXTEND}|\\u200d)*`;

class Segmenter {
  #tag;
  #pattern = new RegExp(GRAPHEME, 'gu');

  constructor(requested, given) {
    new Options('Segmenter', given).only('granularity', 'grapheme');
    this.#tag = chooseLocale(requested).tag;
  }

  segment(text) {
    const input = `${text}`;
    const iterate = () =>
      input
        .matchAll(this.#pattern)
        .map((match) => ({ segment: match[0], index: match.index, input }));
    return {
      [Symbol.iterator]: iterate,
      containing: (at = 0) =>
        iterate().find(({ segment, index }) => index <= at && at < index + segment.length),
    };
  }

  resolvedOptions() {
    return { locale: this.#tag, granularity: 'grapheme' };
  }
}

exports.Segmenter = publish(Segmenter);
