"""The languages that classes of transformers know by heart, where a model's files do not list them."""

#: In the order of their IDs. mBART has the first 25, and mBART-50 has them all.
MBART = """
ar_AR cs_CZ de_DE en_XX es_XX et_EE fi_FI fr_XX gu_IN hi_IN it_IT ja_XX kk_KZ ko_KR lt_LT lv_LV my_MM ne_NP nl_XX ro_RO
ru_RU si_LK tr_TR vi_VN zh_CN af_ZA az_AZ bn_IN fa_IR he_IL hr_HR id_ID ka_GE km_KH mk_MK ml_IN mn_MN mr_IN pl_PL ps_AF
pt_XX sv_SE sw_KE ta_IN te_IN th_TH tl_XX uk_UA ur_PK xh_ZA gl_ES sl_SI
"""

#: The code in Whisper's token for a language, and the names by which a config may ask for it.
_WHISPER = """
af:afrikaans am:amharic ar:arabic as:assamese az:azerbaijani ba:bashkir be:belarusian bg:bulgarian bn:bengali
bo:tibetan br:breton bs:bosnian ca:catalan:valencian cs:czech cy:welsh da:danish de:german el:greek en:english
es:spanish:castilian et:estonian eu:basque fa:persian fi:finnish fo:faroese fr:french gl:galician gu:gujarati ha:hausa
haw:hawaiian he:hebrew hi:hindi hr:croatian ht:haitian_creole:haitian hu:hungarian hy:armenian id:indonesian
is:icelandic it:italian ja:japanese jw:javanese ka:georgian kk:kazakh km:khmer kn:kannada ko:korean la:latin
lb:luxembourgish:letzeburgesch ln:lingala lo:lao lt:lithuanian lv:latvian mg:malagasy mi:maori mk:macedonian
ml:malayalam mn:mongolian mr:marathi ms:malay mt:maltese my:myanmar:burmese ne:nepali nl:dutch:flemish nn:nynorsk
no:norwegian oc:occitan pa:punjabi:panjabi pl:polish ps:pashto:pushto pt:portuguese ro:romanian:moldavian:moldovan
ru:russian sa:sanskrit sd:sindhi si:sinhala:sinhalese sk:slovak sl:slovenian sn:shona so:somali sq:albanian sr:serbian
su:sundanese sv:swedish sw:swahili ta:tamil te:telugu tg:tajik th:thai tk:turkmen tl:tagalog tr:turkish tt:tatar
uk:ukrainian ur:urdu uz:uzbek vi:vietnamese yi:yiddish yo:yoruba yue:cantonese zh:chinese:mandarin
"""


def whisper_code(language: str) -> str:
    """`Hindi` and `hi` both give `hi`."""
    rows = (row.replace("_", " ").split(":") for row in _WHISPER.split())
    return next((code for code, *names in rows if language.lower() in names), language.lower())
