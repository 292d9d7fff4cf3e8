"""Words that say little on their own, by which technical terms are told from the words around them."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _inflected(verbs: frozenset[str]) -> frozenset[str]:
    """Return the plain form and the third person. Participles are known by their endings."""
    return (
        verbs
        | {verb[:-1] + "ies" if verb[-1] == "y" else verb + "es" for verb in verbs}
        | {verb + "s" for verb in verbs}
    )


DETERMINERS = _words("a an the our its their his her my your this these those each every some any no another")
BEFORE_A_VERB = _words(
    "we they it you he she one who which can could may might must shall should will would cannot not"
)
AUXILIARIES = _words("am is are was were be been being has have had having do does did")
PREPOSITIONS = _words(
    "about above across after against along among amongst around as at before behind below between beyond by "
    "despite down during except for from in inside into like near of off on onto out outside over per since "
    "than through throughout to toward towards under unlike until up upon versus via vs with within without"
)
FUNCTION_WORDS = (
    DETERMINERS
    | BEFORE_A_VERB
    | AUXILIARIES
    | PREPOSITIONS
    | _words(
        "i us them him me itself themselves ours that what whom whose when where why how whether while "
        "whilst whereas and or but nor so yet if then else thus hence therefore however moreover furthermore "
        "although though because unless once also too very more most less least much just even still already "
        "again always never often sometimes here there now both either neither all such rather quite almost "
        "instead otherwise indeed together well only further due able according etc et al e.g i.e cf fig eq "
        "eqs sec pp vol resp w.r.t s.t i.i.d based using used given called named known shown seen found made "
        "taken done said written chosen drawn built including following let please whereby wherein thereby "
        "therein namely perhaps enough away ever none others something anything nothing everything someone "
        "anyone everyone likely due available possible necessary"
    )
)
VERBS = _inflected(
    _words(
        "accept achieve adapt add address adopt affect agree aim allow analyse analyze appear apply arise "
        "ask assess assign assume avoid become begin believe belong bring build calculate carry choose "
        "collect combine come compare comprise compute conclude conduct consider consist construct contain "
        "continue contribute converge correspond create decide decrease define demonstrate denote depend "
        "derive describe detect determine develop differ discuss eliminate emphasize employ enable encode "
        "encourage enhance ensure enter establish evaluate examine exceed exhibit exist expect explain "
        "exploit explore express extend extract facilitate fail find follow generalize generate get give go "
        "grow guarantee happen help hold identify ignore illustrate implement imply improve include "
        "incorporate increase indicate infer integrate introduce investigate involve keep know lead learn "
        "leverage lie look maintain make maximize minimize modify need note observe obtain occur offer "
        "operate optimize outperform overcome perform predict prefer present preserve prevent produce "
        "propose prove provide put reach read receive recommend recover reduce refer reflect relate rely "
        "remain remove replace represent require resolve retain reveal satisfy say see seek seem select send "
        "serve show simplify solve specify suffer suggest summarize suppose take teach tell tend think treat "
        "try understand use utilize vary verify want write yield"
    )
) | _words(
    "became began brought came chose drew fell gave got grew held kept knew led met paid ran rose saw sent "
    "spent stood took went wrote"
)
# Verbs at the end of a run of words, and nouns elsewhere.
VERBS_OR_NOUNS = _words(
    "works runs supports covers focuses results aims helps means causes takes returns captures"
)
VAGUE_MODIFIERS = _words(
    "new novel old other same different similar various several many few multiple single simple large small "
    "larger smaller largest smallest big high low higher lower highest lowest good better best bad worse "
    "worst great greater important popular common typical usual standard classical classic traditional "
    "conventional existing previous prior recent current present proposed resulting corresponding respective "
    "underlying remaining above original final initial first second third last next main key major minor "
    "certain particular specific overall entire whole total own additional extra further efficient effective "
    "powerful useful appropriate suitable relevant significant related general basic actual true well-known "
    "so-called state-of-the-art widely-used two three four five six seven eight nine ten possible arbitrary "
    "various numerous little full complete fundamental promising interesting successful straightforward easy "
    "difficult free excellent unique individual"
)
# Nouns that name a kind of thing, so that "X is a tool" says something, though "tool" is no concept.
CLASS_NOUNS = _words(
    "algorithm approach course dataset framework language library method model package platform procedure "
    "software system technique technology tool toolkit 기법 기술 도구 모델 방법 방법론 시스템 알고리즘 제도 "
    "질환 프로그램 플랫폼"
)
# Nouns that make no term as the last word of a phrase.
EMPTY_HEADS = _words(
    "addition advantage amount appendix article aspect author benefit case challenge chapter choice column "
    "combination conclusion context contrast contribution corollary detail difference discussion effect end "
    "equation example experiment fact figure focus following future goal hand idea instance introduction "
    "issue kind lack lemma level line literature lot majority manner number one order other overview page "
    "pair paper part percent point portion practice presence proof proposition purpose question range reason "
    "reference respect rest result row section sense series setting side situation step study subset summary "
    "table term theorem thing time today type use variety version view way week work year day month 가능 "
    "가능성 가지 각각 간 개 개수 결과 경우 과정 관련 관점 관한 그림 기반 기존 기준 내 내용 논문 다음 단계 "
    "대부분 대비 대상 때 때문 목적 문제 바탕 반면 부분 비교 사실 사용 사용자 사람 상 상태 상황 수 수준 수행 "
    "시 실정 역할 연구 예 예정 예제 오늘 올해 위 이때 이상 이용 이유 이전 이하 이후 일부 자신 자체 적용 전 "
    "전망 전체 정도 제안 종류 중 중심 중요 지난해 차이 최근 측면 통 포함 표 필요 필요성 하나 해당 현재 형태 "
    "활용 후 이번 여부 이내 미만 초과 기타 구분 합계 단위 자료 참고 사항 경향 의미 필수 이외 동안 현황 실시 "
    "이래 모습 방침 추세 계획 제시 확인"
)
# Nouns that make no term as its first word, in Korean.
EMPTY_OPENERS = _words(
    "각 각각 경우 결과 결국 그림 기존 논문 다수 다음 당시 대부분 대상 동일 때 반면 본 실제 앞 여러 예 오늘날 "
    "올해 위 이때 이번 이상 이후 일반 일부 전체 제안 주요 중 지난해 최근 특정 표 한편 해당 향후 현재 후 관련 "
    "기타 별도 복수 최대 최소 총 등 시"
)
