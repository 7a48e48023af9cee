//! The module's own records: its settings, its comdats and its globals.

use extant_ir::{
    CallConv, Comdat, ComdatId, ComdatKind, DataLayout, DllStorage, Function, Global, GlobalId, GlobalKind, Intrinsic,
    Linkage, Module, TlsModel, Type, UnnamedAddr, Value, Variable, Visibility, spelling,
};

use super::Tables;
use super::codes::{self, module as code};
use super::stream::{Fields, Record, item, missing};
use crate::checked::{self, Checked};

/// The version of the records in which names are in the string table.
const VERSION: u64 = 2;
const CODE_MODELS: [&str; 5] = ["tiny", "small", "kernel", "medium", "large"];

/// For each global, the constants that it refers to, by their numbers plus one. They are read after it.
pub struct References(Vec<(GlobalId, [u64; 3])>);

struct Reader<'a> {
    strings: &'a [u8],
    tables: &'a Tables,
    sections: Vec<Box<[u8]>>,
    collectors: Vec<Box<[u8]>>,
    comdats: Vec<ComdatId>,
}

pub fn read(records: &[Record], strings: &[u8], module: &mut Module, tables: &mut Tables) -> Checked<References> {
    let mut reader = Reader { strings, tables, sections: Vec::new(), collectors: Vec::new(), comdats: Vec::new() };
    let mut globals = Vec::new();
    for record in records {
        match record.code {
            code::VARIABLE => globals.push(reader.variable(record.fields())?),
            code::FUNCTION => globals.push(reader.function(record.fields(), module)?),
            code::ALIAS | code::IFUNC | code::OLD_IFUNC => globals.push(reader.alias(record)?),
            _ => reader.setting(record, module)?,
        }
    }
    // Text lists functions last, and the order of the globals is the order of the output.
    tables.values = vec![Value::FALSE; globals.len()];
    let mut globals: Vec<_> = globals.into_iter().enumerate().collect();
    globals.sort_by_key(|(_, (global, _))| global.as_function().is_some());
    let add = |(number, (mut global, references)): (usize, (Global, _))| {
        global.dso_local |= global.is_implicitly_dso_local();
        let id = module.globals.push(global);
        tables.values[number] = id.into();
        (id, references)
    };
    Ok(References(globals.into_iter().map(add).collect()))
}

impl References {
    pub fn resolve(self, module: &mut Module, tables: &Tables) -> Checked<()> {
        let constant = |encoded| optional(&tables.values, encoded, "constant").map(|value| value.copied());
        for (id, [first, second, third]) in self.0 {
            match &mut module[id].kind {
                GlobalKind::Variable(variable) => variable.initializer = constant(first)?,
                GlobalKind::Function(function) => {
                    (function.prologue, function.prefix, function.personality) =
                        (constant(first)?, constant(second)?, constant(third)?);
                }
                GlobalKind::Alias(target) | GlobalKind::IFunc(target) => {
                    *target = constant(first)?.ok_or("an alias has no target")?
                }
            }
        }
        Ok(())
    }
}

/// The entry whose number is `encoded` less one; zero means none.
fn optional<'a, T>(table: &'a [T], encoded: u64, what: &str) -> Checked<Option<&'a T>> {
    encoded.checked_sub(1).map(|index| table.get(index as usize).ok_or_else(|| missing(what, index))).transpose()
}

fn linkage(encoded: u64) -> Checked<Linkage> {
    Ok(match encoded {
        0 => Linkage::External,
        2 => Linkage::Appending,
        3 => Linkage::Internal,
        7 => Linkage::ExternWeak,
        8 => Linkage::Common,
        9 => Linkage::Private,
        12 => Linkage::AvailableExternally,
        16 => Linkage::Weak,
        17 => Linkage::WeakOdr,
        18 => Linkage::LinkOnce,
        19 => Linkage::LinkOnceOdr,
        _ => return Err(missing("linkage", encoded)),
    })
}

fn visibility(fields: &mut Fields) -> Checked<Visibility> {
    item(Visibility::ALL, fields.optional(), "visibility")
}

fn tls_model(fields: &mut Fields) -> Checked<Option<TlsModel>> {
    Ok(optional(TlsModel::ALL, fields.optional(), "thread-local model")?.copied())
}

fn unnamed_addr(fields: &mut Fields) -> Checked<Option<UnnamedAddr>> {
    Ok(optional(&[UnnamedAddr::Global, UnnamedAddr::Local], fields.optional(), "kind of unnamed_addr")?.copied())
}

fn dll_storage(fields: &mut Fields) -> Checked<Option<DllStorage>> {
    Ok(optional(DllStorage::ALL, fields.optional(), "storage class")?.copied())
}

impl<'a> Reader<'a> {
    fn setting(&mut self, record: &Record, module: &mut Module) -> Checked<()> {
        let mut fields = record.fields();
        let text = fields.bytes().into_vec();
        match record.code {
            code::VERSION if fields.next()? != VERSION => {
                return Err("it is from before LLVM 5, or from an unknown version".into());
            }
            code::TRIPLE => module.triple = String::from_utf8_lossy(&text).into_owned(),
            code::DATA_LAYOUT => module.set_layout(DataLayout::parse(&String::from_utf8_lossy(&text))?),
            code::ASM => {
                module.asm = text;
                module.asm.extend(module.asm.last().is_some_and(|&last| last != b'\n').then_some(b'\n'));
            }
            code::SOURCE_FILENAME => module.source_filename = Some(text.into()),
            code::SECTION_NAME => self.sections.push(text.into()),
            code::GC_NAME => self.collectors.push(text.into()),
            code::COMDAT => {
                let name = self.string(&mut fields)?.into();
                let kind = item(ComdatKind::ALL, fields.next()?.wrapping_sub(1), "kind of comdat")?;
                self.comdats.push(module.comdats.push(Comdat { name, kind }));
            }
            _ => {}
        }
        Ok(())
    }

    /// A string of the string table, by its offset and its size.
    fn string(&self, fields: &mut Fields) -> Checked<&'a [u8]> {
        let (offset, size) = (fields.optional() as usize, fields.optional() as usize);
        let text = self.strings.get(offset..).and_then(|rest| rest.get(..size));
        text.filter(|text| !text.contains(&0)).ok_or_else(|| "a name is not in the string table".into())
    }

    fn partition(&self, fields: &mut Fields) -> Checked<Option<Box<[u8]>>> {
        Ok(Some(self.string(fields)?).filter(|name| !name.is_empty()).map(Into::into))
    }

    /// The name and the type, with which every global starts. The caller sets the kind.
    fn start(&self, fields: &mut Fields) -> Checked<Global> {
        let name = self.string(fields)?;
        Ok(Global::new(name, self.tables.ty(fields.next()?)?, GlobalKind::Alias(Value::zero(Type::PTR))))
    }

    fn placement(&self, global: &mut Global, fields: &mut Fields) -> Checked<()> {
        global.align = codes::alignment(fields.next()?)?;
        global.section = optional(&self.sections, fields.next()?, "section")?.cloned();
        global.visibility = visibility(fields)?;
        Ok(())
    }

    fn storage_and_comdat(&self, global: &mut Global, fields: &mut Fields) -> Checked<()> {
        global.dll_storage = dll_storage(fields)?;
        global.comdat = optional(&self.comdats, fields.optional(), "comdat")?.copied();
        Ok(())
    }

    fn variable(&self, mut fields: Fields) -> Checked<(Global, [u64; 3])> {
        let fields = &mut fields;
        let mut global = self.start(fields)?;
        let (flags, initializer) = (fields.next()?, fields.next()?);
        let mut variable = Variable { constant: flags & 1 != 0, ..Variable::default() };
        global.address_space = checked::address_space(flags >> 2)?;
        global.linkage = linkage(fields.next()?)?;
        self.placement(&mut global, fields)?;
        (global.tls, global.unnamed_addr) = (tls_model(fields)?, unnamed_addr(fields)?);
        variable.externally_initialized = fields.optional() != 0;
        self.storage_and_comdat(&mut global, fields)?;
        variable.attributes = self.tables.attributes(fields.optional())?.function;
        global.dso_local = fields.optional() != 0;
        global.partition = self.partition(fields)?;
        let sanitizers = fields.optional();
        variable.sanitizers = (0..)
            .zip(spelling::SANITIZERS)
            .filter(|(bit, _)| sanitizers >> bit & 1u64 != 0)
            .map(|(_, name)| name)
            .collect();
        variable.code_model = optional(&CODE_MODELS, fields.optional(), "code model")?.map(|&name| name.into());
        Ok((Global { kind: GlobalKind::Variable(variable), ..global }, [initializer, 0, 0]))
    }

    fn function(&self, mut fields: Fields, module: &Module) -> Checked<(Global, [u64; 3])> {
        let fields = &mut fields;
        let mut global = self.start(fields)?;
        module.view().as_function_type(global.value_type).ok_or("a function does not have a function type")?;
        let (call_conv, defined) = (CallConv(fields.next()? as u16), fields.next()? == 0);
        global.linkage = linkage(fields.next()?)?;
        let attributes = self.tables.attributes(fields.next()?)?;
        self.placement(&mut global, fields)?;
        let gc = optional(&self.collectors, fields.optional(), "garbage collector")?.cloned();
        global.unnamed_addr = unnamed_addr(fields)?;
        let prologue = fields.optional();
        self.storage_and_comdat(&mut global, fields)?;
        let references = [prologue, fields.optional(), fields.optional()];
        global.dso_local = fields.optional() != 0;
        global.address_space = checked::address_space(fields.optional())?;
        global.partition = self.partition(fields)?;
        let intrinsic = Intrinsic::from_name(&global.name);
        let function = Function { defined, call_conv, attributes, intrinsic, gc, ..Function::default() };
        Ok((Global { kind: GlobalKind::Function(function), ..global }, references))
    }

    fn alias(&self, record: &Record) -> Checked<(Global, [u64; 3])> {
        let fields = &mut record.fields();
        let mut global = self.start(fields)?;
        global.address_space = checked::address_space(fields.next()?)?;
        let target = fields.next()?.wrapping_add(1);
        (global.linkage, global.visibility) = (linkage(fields.next()?)?, visibility(fields)?);
        if record.code == code::ALIAS {
            (global.dll_storage, global.tls, global.unnamed_addr) =
                (dll_storage(fields)?, tls_model(fields)?, unnamed_addr(fields)?);
        } else {
            global.kind = GlobalKind::IFunc(Value::zero(Type::PTR));
        }
        global.dso_local = fields.optional() != 0;
        global.partition = self.partition(fields)?;
        Ok((global, [target, 0, 0]))
    }
}
