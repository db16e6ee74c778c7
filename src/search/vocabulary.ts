// Built-in word lists. A store of a few documents has no statistics that could show which words are common.

/**
 * Grammar and politeness, without accents. Foreign words that also mean something in English or in code are left out.
 */
export const STOP_WORDS = `a about above after again against all almost along already also although always am among an and
  another any anything anyway are aren around as at be because been before being below between both but by can cannot could
  couldn d did didn do does doesn doing don during e each either else etc even ever every everything few for from further g
  had hadn has hasn have haven having he hello her here hers hey hi him his how however i if in instead into is isn it its
  itself just let lets ll m many may maybe me might more most much must my myself neither no nor not now of off oh ok okay
  on once only onto or other others otherwise our ours out over own per perhaps please pls quite rather re really s same shall
  she should shouldn since so some something still such t than thank thanks that the their theirs them then there therefore
  these they this those though through thus thx to too under until up upon us ve very via was wasn we were weren what
  whatever when where whether which while who whom whose why will with within without won would wouldn yeah yep yes yet you
  your yours
  al como con cual cuando de donde el en es esta este esto gracias hola la las lo los para pero por porque que se si un una y
  au aux avec ce cette dans du elle est et il je le les merci nous ou pas pour pourquoi quel quelle qui sur une vous
  auf aus bitte danke das dem den der ein eine einen fur haben ich im ist mit nicht oder sind und von warum wie wir wird zu
  da em foi nao obrigado qual um uma che della di grazie perche het een
  а бы был была было в вы где да для до же за и из или к как какая какои когда ли мы на не нет но о он она от по пожалуиста
  почему с спасибо так то у что это я`;

/** Chinese characters that are grammar. They also mark where a word ends. */
export const STOP_CHARACTERS = '的了是在我你他她们吗呢吧啊这那哪什么怎为把被和与请谢嗎這麼為們請謝';

/**
 * Words of any software project's daily work, and of steering an agent. A match on them is weak evidence. Latin script
 * first.
 */
export const COMMON_WORDS = `
  able actually add address agree ahead allow amend answer app apply approve ask avoid awesome back
  bad begin best better bit branch break broken bug build call carry case cause change check clean cleanup clear close code
  come comment commit compile complete continue cool correct create current debug default delete detail diff different
  directory doc done drop earlier edit end enough ensure error everyone example excellent exist expect explain fail failure
  feature feel file find fine finish first fix folder follow format found function get git give go going good got great
  handle happen help idea implement improve include info issue job keep know last later latest leave left lgtm like line lint
  linter list little look lot made main make master mean merge message mind minor miss morning move name need never new next
  nice note nothing old one open option output part pass patch perfect plan point possible pr previous problem proceed project
  proper pull push put question quick ran read ready reason rebase redo refactor remain remove rename repeat replace repo
  repository request rerun rest result resume retry return revert review right run said save say second see seem set ship show
  simple simplify small sorry sound squash src stage start stash status step stop stuff suggest suite summarise summarize
  summary support sure take task tell test thing think three tidy time today try two type typecheck typo understand undo
  unit update use value verify version wait want way well work worry write wrong
  continua continuar continuer continuez ejecuta prueba lance weiter mach продолжаи запусти тесты
  继续 运行 测试 提交 一下 好 修复 可以 続 実行 テスト コミット 계속 테스트 실행`;
