// Words that hint at a sentence's worth. They only adjust a rank that structure sets, so other languages still work.

/** Gives a reason or a decision: what the work itself cannot show. */
export const REASON =
  /\b(?:because|since (?:it|the|we|this|they|that)|so that|due to|caus(?:e|ed|es|ing)|reason|that's why|to avoid|otherwise|the (?:issue|problem|bug|fix|solution) (?:is|was|would be)|recommend|propose|next steps?|turns out|instead|rather than|decided|chose|depends? on|would (?:need|require|create|break))\b|原因|理由|ため|ので|判明|決定|因为|由于|所以|决定/i;

/** Gives a finding or a failure. */
export const FINDING =
  /\b(?:found|means|approach|the (?:issue|problem|bug|fix|error)|fail(?:s|ed|ing|ure)?|cannot|can't|doesn't|isn't|won't|wasn't|didn't|already|actually|however|but|missing|wrong|broken|fixed|pass(?:es|ed)|remain(?:s|ing)|still|not yet|only)\b|問題|失敗|修正|完了|问题|失败|发现|修复|完成|但是/i;

/** Announces a step, which the step itself then shows. */
export const INTENT =
  /^\W{0,4}(?:(?:now|next|first|good|great|perfect|ok(?:ay)?|also)\W{1,3}){0,2}(?:let me|let's|i'll|i will|i'm going to|i (?:now )?have (?:enough|a|all|gathered)|the user (?:wants|is asking|asked)|i need to (?:check|look|read|see))\b|(?:します|しましょう|みます)[。：:]?\s*$|^(?:现在|接下来)?让我/i;

/** Lays down how the work is to be done from now on. */
export const FIRM_RULE =
  /\b(?:(?<!\b(?:i|i've|it|they|is|are|was|has|have|will|would) )(?:never(?! ?mind)|always)|you must|must(?: not|n't| never)|from now on|going forward|only ever|under no|not allowed|forbidden|allerg\w+|(?:every|any|all|each) (?:answer|repl(?:y|ie)|response)s?)\b|必ず|絶対|禁止|常に|今後|不要|不得|必须|务必|永远|始终|一律|\b(?:nunca|siempre|niemals|jamais|toujours)\b|никогда|всегда|절대|항상/i;

/** May do so, in words that plain talk uses too. */
export const RULE =
  /\b(?:i (?:never|always)|(?<!\b(?:i|we|they|you|that|which|why) )(?:do not|don'?t)|(?:don'?t|do not) want|(?:can'?t|cannot) (?:use|touch|change|eat|have)|must|should(?:n't| not)|avoid|make sure|only use|remember (?:to|that)|prefer|no more|let's not|stop \w+ing|at (?:most|least)|stick to)\b|\bonly[.!]|(?:^|[.!] )(?:only|no \w+ (?:in|on|for|please))\b|ないで|不能|\bimmer\b/i;

/** Holds a name, a number or code. */
export const SPECIFIC = /`|\d|[a-z][A-Z_]|\w\.[a-z]{1,4}\b/;

/** Opens a reply that only makes sense beside its question. */
export const ASSENT =
  /^\W{0,3}(?:(?:y(?:es|eah|ep|up)?|no(?:pe)?|sure|go ahead|do (?:it|that)|please do|sounds good|both|lgtm)\b|はい|いいえ|それで|好的?|是的?|可以)/i;

/** A whole message that asks for nothing. */
export const GREETING =
  /^(?:hi|hello|hey|good (?:morning|afternoon|evening)|こんにちは|你好)(?: \w{1,12})?[\s!.,！。]{0,4}$/i;

/** Courtesy that opens a sentence and says nothing. */
export const COURTESY =
  /^(?:THOUGHT: )?(?:(?:perfect|great|excellent|good|done|right|exactly|ok(?:ay)?|sure|absolutely|got it|(?:good|great) (?:call|catch|point|question|idea)|you're (?:absolutely )?right)(?:[.!]| [-—]) +)*(?=\S)/i;

/** May lift a rule that it shares a word with. */
export const PERMISSION =
  /\b(?:can(?! (?:you|we|i)\b|'t)|may|(?:is|are|it's|that's) (?:now )?ok(?:ay)?|ok(?:ay)? to|fine|go ahead|feel free|no longer|any ?more|allowed|instead|except)\b|いい|良い|構い|構わ|可以|允许/i;

/** Takes back something earlier without naming it. */
export const RETRACTION =
  /\b(?:scratch that|never ?mind|(?:ignore|forget|disregard|drop) (?:that|what i|my|the (?:rule|earlier|previous))|changed? my mind|no longer appl|take (?:that|it) back|(?:that|the|this) (?:rule|restriction|ban|limit)\b|lift(?:ed|ing)\b)|解除|取消|撤回|取り消|やっぱり|收回|算了/i;

/** A line of output that tells how a command ended. */
export const OUTCOME =
  /\b(?:error|fail(?:ed|ures?|s)?|fatal|panic|exception|denied|not found|conflict|passed|passing|succe(?:ss|eded|ssful(?:ly)?)|created|\d+ (?:issues?|problems?|files? changed|tests?))\b|[a-z](?:Error|Exception)\b|^\s*(?:ok|PASS)\b|^\[[\w/.-]+ [0-9a-f]{7,}\]|^https?:\/\/\S+$|エラー|失敗|错误|失败/i;

export const FAILURE =
  /\bFAIL|\b[1-9]\d* failed|Traceback|\berror\b[: ]|(?:exit(?:ed with)?[ _]code|returncode)\W{1,3}[1-9]/;

/** A command whose outcome is the state of the work. */
export const CHECK_COMMAND =
  /\b(?:\w*test\w*|build|lint\w*|check|tsc|vet|compile|make|git (?:commit|push|merge|rebase|checkout|switch|stash|reset|revert|mv|rm)|gh (?:pr|issue|repo) (?:create|merge|close)|deploy|publish|install)\b/;

/** A command that only looks at files, perhaps after changing directory. */
export const LOOK_COMMAND =
  /^(?:cd \S+ (?:&&|;) )?(?:cat|ls|sed -n|head|tail|grep|rg|find|nl|wc|tree|git (?:diff|show))\b/;
