#include "commands/text/iconv/transliterate.h"

#include "lib/text/utf8.h"

// Each run of ASCII stands in for the characters after it. Those before the first are dropped.
// clang-format off
static const char table[] =
    "\u200B\u2060\u2061\u2062\u2063\u20D0\u20D1\u20D2\u20D3\u20D4\u20D5\u20D6\u20D7\u20D8"
    "\u20D9\u20DA\u20DB\u20DC\u20DD\u20DE\u20DF\u20E0\u20E1\u20E2\u20E3\u20E4\u20E5\u20E6"
    "\u20E7\u20E8\u20E9\u20EA\u20EB\u20EC\u20ED\u20EE\u20EF\u20F0\uFEFF \u00A0\u2000\u2001"
    "\u2002\u2003\u2004\u2005\u2006\u2008\u2009\u200A\u202F\u205F\u3000!¡¬c¢çćĉċčƈȼɕḉⅽGBP£JPY"
    "¥|¦∣│(C)©aªàáâãäåāăąǎǟǡǻȁȃȧḁẚạảấầẩẫậắằẳẵặₐ<<«≪-\u00AD‐‑‒–―−─(R)®+-±2²₂3³₃'´ʼˈ‘’‛uµùúûüũū"
    "ŭůűųưǔǖǘǚǜȕȗʉṳṵṷṹṻụủứừửữự.·․,¸‚1¹₁oºòóôõöøōŏőơǒǫǭǿȍȏȫȭȯȱṍṏṑṓọỏốồổỗộớờởỡợ•ₒℴ◦>>»≫ 1/4 ¼"
    " 1/2 ½ 3/4 ¾AÀÁÂÃÄÅĀĂĄǍǞǠǺȀȂȦȺḀẠẢẤẦẨẪẬẮẰẲẴẶÅAEÆǢǼCÇĆĈĊČƇȻḈℂℭⅭEÈÉÊËĒĔĖĘĚƐȄȆȨɆḔḖḘḚḜẸẺẼẾỀỂỄ"
    "ỆℰIÌÍÎÏĨĪĬĮİƖƗǏȈȊɪḬḮỈỊℐℑⅠDÐĎĐƉƊƋḊḌḎḐḒⅅⅮNÑŃŅŇŊƝǸɴṄṆṈṊℕOÒÓÔÕÖØŌŎŐƠǑǪǬǾȌȎȪȬȮȰṌṎṐṒỌỎỐỒỔỖỘỚỜỞ"
    "ỠỢx×ˣẋẍₓⅹUÙÚÛÜŨŪŬŮŰŲƯǓǕǗǙǛȔȖɄṲṴṶṸṺỤỦỨỪỬỮỰYÝŶŸƳȲɎʏẎỲỴỶỸỾTHÞssßaeæǣǽeèéêëēĕėęěȅȇȩɇɛḕḗḙḛḝẹẻ"
    "ẽếềểễệₑ℮ℯⅇiìíîïĩīĭįıǐȉȋɨḭḯỉịⁱℹⅈⅰdðďđƌȡɖɗḋḍḏḑḓⅆⅾnñńņňŋƞǹȵɲɳṅṇṉṋⁿₙ/÷⁄∕╱yýÿŷƴȳɏʸẏẙỳỵỷỹỿthþG"
    "ĜĞĠĢƓǤǦǴɢʛḠgĝğġģǥǧǵɠɡḡℊHĤĦȞʜḢḤḦḨḪℋℌℍhĥħȟɦɧʰḣḥḧḩḫẖₕℎIJĲijĳJĴɈjĵǰȷɉɟʝʲⅉKĶƘǨḰḲḴKkķƙǩḱḳḵₖqĸʠ"
    "LĹĻĽĿŁȽʟḶḸḺḼℒⅬlĺļľŀłƚȴɫɬɭˡḷḹḻḽₗℓⅼ'nŉOEŒɶoeœRŔŖŘȐȒɌʀṘṚṜṞℛℜℝrŕŗřȑȓɍɼɽɾʳṙṛṝṟSŚŜŞŠȘṠṢṤṦṨsśŝş"
    "šſșȿʂˢṡṣṥṧṩẜẝₛTŢŤŦƬƮȚȾṪṬṮṰtţťŧƫƭțȶʈṫṭṯṱẗₜWŴẀẂẄẆẈwŵʷẁẃẅẇẉẘZŹŻŽƵȤẐẒẔℤℨzźżžƶȥɀʐʑẑẓẕbƀƃɓḃḅḇB"
    "ƁƂɃʙḂḄḆℬFƑḞℱfƒḟhvƕOIƢoiƣPƤṔṖℙpƥṕṗₚVƲṼṾỼⅤLJǇLjǈljǉNJǊNjǋnjǌDZǱDzǲdzǳʣʥdbȸqpȹmɱḿṁṃₘⅿvʋṽṿỽⅴ"
    "tsʦlsʪlzʫ^ˆ`ˋ‵_ˍ:ː∶~˜∼''˝MḾṀṂℳⅯXẊẌⅩSSẞLLỺllỻ--—\"“”‟,,„+†⁺₊┌┐└┘├┤┬┴┼..‥...…``‶```‷<‹>›!!"
    "‼\?\?⁇\?!⁈!\?⁉&⁊0⁰₀4⁴₄5⁵₅6⁶₆7⁷₇8⁸₈9⁹₉=⁼₌(⁽₍)⁾₎CE₠C=₡Cr₢Fr.₣L.₤Pts₧Rs₨KRW₩ILS₪Dong₫EUR€"
    "GRD₯PHP₱UAH₴KZT₸INR₹TL₺RUB₽GEL₾a/c℀a/s℁c/o℅c/u℆No№QℚRx℞SM℠TEL℡(TM)™FAX℻ 1/7 ⅐ 1/9 ⅑"
    " 1/10 ⅒ 1/3 ⅓ 2/3 ⅔ 1/5 ⅕ 2/5 ⅖ 3/5 ⅗ 4/5 ⅘ 1/6 ⅙ 5/6 ⅚ 1/8 ⅛ 3/8 ⅜ 5/8 ⅝ 7/8 ⅞ 1/ ⅟IIⅡ"
    "IIIⅢIVⅣVIⅥVIIⅦVIIIⅧIXⅨXIⅪXIIⅫiiⅱiiiⅲivⅳviⅵviiⅶviiiⅷixⅸxiⅺxiiⅻ 0/3 ↉<-←->→<->↔!<->↮!<=⇍≰"
    "!<=>⇎!=>⇏<=⇐≤=>⇒<=>⇔\\∖╲*∗||∥!~≁!~-≄!~=≇!~~≉!=≠!==≢>=≥!<≮!>≯!>=≱!<~≴!>~≵!<>≸!><≹<<<⋘>>>⋙"
    ":)☺☻ffﬀfiﬁflﬂffiﬃfflﬄstﬅﬆ";
// clang-format on

Str transliterate(Str character) {
  enum { COMBINING_FIRST = 0x300, COMBINING_LAST = 0x36F, WIDE_FIRST = 0xFF01, WIDE_LAST = 0xFF5E };
  static const char printable[] =
      "!\"#$%&'()*+,-./0123456789:;<=>?@ABCDEFGHIJKLMNOPQRSTUVWXYZ[\\]^_`"
      "abcdefghijklmnopqrstuvwxyz{|}~";
  uint32_t code;
  utf8_decode(character, &code);
  if (code >= COMBINING_FIRST && code <= COMBINING_LAST) return STR("");
  if (code >= WIDE_FIRST && code <= WIDE_LAST) return (Str){printable + (code - WIDE_FIRST), 1};
  const char *end = code < 0x80 ? NULL : str_find((Str){table, sizeof table - 1}, character);
  if (!end) return STR("?");
  while (end > table && end[-1] & 0x80) end--;
  const char *start = end;
  while (start > table && !(start[-1] & 0x80)) start--;
  return str_span(start, end);
}
