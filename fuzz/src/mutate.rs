//! Changes LLVM's text in ways that often leave it valid, so that the mutant reaches the code generator.

use fastrand::Rng;

/// Words that can stand for each other.
const FAMILIES: &[&str] = &[
    "add|sub|mul|udiv|sdiv|urem|srem|shl|lshr|ashr|and|or|xor",
    "fadd|fsub|fmul|fdiv|frem",
    "zext|sext|trunc|bitcast|fptosi|fptoui|sitofp|uitofp|fpext|fptrunc|ptrtoint|inttoptr",
    "eq|ne|ugt|uge|ult|ule|sgt|sge|slt|sle|oeq|olt|one|ueq|une|ord|uno",
    "nuw|nsw|exact|disjoint|nneg|volatile|tail|musttail|",
    "signext|zeroext|noundef|byval(i8)|byval([99 x i64]) align 64|sret(i8)|inreg|returned|alignstack(16)|",
    "monotonic|acquire|release|acq_rel|seq_cst",
    "internal|private|weak|linkonce_odr|common|hidden|dso_local|available_externally|thread_local|external|",
    "nounwind|sspstrong|sspreq|optsize|optnone|uwtable|noreturn|returns_twice|\"frame-pointer\"=\"all\"|strictfp",
];
const TYPES: &str = "i1|i2|i7|i8|i16|i24|i32|i33|i64|i65|i128|i200|ptr|half|float|double|fp128|x86_fp80|<1 x i1>|\
    <3 x i8>|<2 x i64>|<8 x i16>|<5 x i33>|<1 x i128>|<4 x i1>|<2 x ptr>|<3 x half>|<4 x float>|{}|[0 x i8]|{ i8, i64 }";
const CONSTANTS: &str = "0|1|2|3|7|8|16|31|32|63|64|255|4096|65536|-1|-128|2147483647|-2147483648|4294967296|\
    9223372036854775807|-9223372036854775808|undef|poison|zeroinitializer|null|splat (i32 1)";

fn pick<'a>(choices: &'a str, random: &mut Rng) -> &'a str {
    choices.split('|').nth(random.usize(..choices.split('|').count())).expect("the index is in range")
}

fn is_among(word: &str, choices: &str) -> bool {
    choices.split('|').any(|choice| choice == word)
}

/// Names, numbers and keywords, and each character between them.
fn words(text: &str) -> Vec<&str> {
    let is_inside = |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"%@._-".contains(byte);
    let chunks = text.as_bytes().chunk_by(|a, b| is_inside(a) && is_inside(b));
    chunks.map(|chunk| str::from_utf8(chunk).expect("no character is split")).collect()
}

/// Makes one change, of a kind that the word or the line that it hits allows. Comments are dropped.
pub fn mutate(text: &str, random: &mut Rng) -> String {
    let mut lines: Vec<&str> = text.split_inclusive('\n').filter(|line| !line.trim_start().starts_with(';')).collect();
    if !lines.is_empty() && random.u8(..6) == 0 {
        let from = random.usize(..lines.len());
        let line = if random.bool() { lines.remove(from) } else { lines[from] };
        if random.u8(..3) != 0 {
            lines.insert((from + random.usize(..9)).saturating_sub(4).min(lines.len()), line);
        }
        return lines.concat();
    }
    let text = lines.concat();
    let mut words = words(&text);
    for _ in 0..words.len().min(100) {
        if change_word(random.usize(..words.len()), &mut words, random) {
            break;
        }
    }
    words.concat()
}

fn change_word(at: usize, words: &mut [&str], random: &mut Rng) -> bool {
    let word = words[at];
    let is_lane_count = words.get(at + 2) == Some(&"x");
    if is_among(word, TYPES) || is_lane_count && word.parse::<u32>().is_ok() {
        // A type stays consistent only if it changes everywhere.
        let new = pick(if is_lane_count { "1|2|3|4|7|8|16|33" } else { TYPES }, random);
        for index in 0..words.len() {
            if words[index] == word && (!is_lane_count || words.get(index + 2) == Some(&"x")) {
                words[index] = new;
            }
        }
    } else if word.starts_with(['%', '@']) && random.bool() {
        let mut earlier = words[..at].iter().rev().filter(|other| other.as_bytes().first() == word.as_bytes().first());
        words[at] = earlier.nth(random.usize(..6)).copied().unwrap_or(word);
    } else if word.starts_with('%') && words.get(at + 2) != Some(&"=") || word.parse::<i128>().is_ok() {
        words[at] = pick(CONSTANTS, random);
    } else if let Some(family) = FAMILIES.iter().find(|family| is_among(word, family)) {
        words[at] = pick(family, random);
    }
    words[at] != word
}
