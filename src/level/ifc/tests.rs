use std::collections::BTreeMap;

use crate::level::element::{PropertySet, PropertyValue};
use crate::level::model::Level;
use crate::level::options::LoadOptions;
use crate::math::Bounds;
use crate::progress::Progress;

// Makes cargo build the tests again when the variable changes.
const _: Option<&str> = option_env!("ARCSTEP_BUILDINGS");

const WALL: &str = r"ISO-10303-21;HEADER;FILE_SCHEMA(('IFC4'));ENDSEC;DATA;
#1=IFCRELDEFINESBYPROPERTIES('r1',$,$,$,(#3),#10);
#2=IFCRELDEFINESBYTYPE('r2',$,$,$,(#3),#4);
#3=IFCWALL('2O2Fr$t4X7Zf8NOew3FLOH',$,'North',$,$,$,$,$,$);
#4=IFCWALLTYPE('t',$,'Brick',$,$,(#5),$,$,$,.STANDARD.);
#5=IFCPROPERTYSET('s',$,'Common',$,(#6,#7,#8,#9));
#6=IFCPROPERTYSINGLEVALUE('IsExternal',$,IFCBOOLEAN(.T.),$);
#7=IFCPROPERTYSINGLEVALUE('Maker',$,IFCLABEL('M\X2\00FC\X0\ller''s'),$);
#8=IFCPROPERTYENUMERATEDVALUE('Status',$,(IFCLABEL('NEW'),IFCLABEL('WET')),$);
#9=IFCPROPERTYSINGLEVALUE('Unset',$,$,$);
#10=IFCELEMENTQUANTITY('q',$,'Sizes',$,$,(#11));
#11=IFCQUANTITYLENGTH('Width',$,$,0.24,$);
ENDSEC;END-ISO-10303-21;";

#[test]
fn an_element_keeps_its_class_its_id_and_the_properties_of_its_type_and_its_own() {
    let level = Level::from_bytes(WALL.as_bytes(), &LoadOptions::default()).unwrap();
    let element = level.nodes[0].element.as_ref().unwrap();
    assert_eq!(
        [&*element.class, &*element.global_id],
        ["IfcWall", "2O2Fr$t4X7Zf8NOew3FLOH"]
    );
    let set = |name: &str, properties: Vec<(&str, PropertyValue)>| PropertySet {
        name: name.into(),
        properties: properties
            .into_iter()
            .map(|(name, value)| (name.into(), value))
            .collect(),
    };
    let common = vec![
        ("IsExternal", PropertyValue::Bool(true)),
        ("Maker", PropertyValue::Text("Müller's".into())),
        ("Status", PropertyValue::Text("NEW, WET".into())),
    ];
    let sizes = vec![("Width", PropertyValue::Number(0.24))];
    assert_eq!(
        element.property_sets,
        [set("Common", common).into(), set("Sizes", sizes).into()]
    );
}

#[cfg(feature = "play")]
#[test]
fn a_load_that_is_cancelled_stops() {
    let progress = Progress::default();
    progress.cancel();
    let error = super::read(WALL.as_bytes(), &progress).err().unwrap();
    assert!(error.to_string().contains("cancelled"));
}

/// The number that a GlobalId stands for, in IFC's own base 64.
fn uuid_of(global_id: &str) -> u128 {
    const DIGITS: &str = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_$";
    global_id.chars().fold(0, |number, digit| {
        number << 6 | DIGITS.find(digit).unwrap() as u128
    })
}

/// The bounds of each element by its UUID. IfcOpenShell names its nodes `product-UUID-body`.
fn bounds_by_id(path: &std::path::Path) -> BTreeMap<String, Bounds> {
    let level = Level::open(path, &LoadOptions::default()).unwrap();
    let mut all = BTreeMap::new();
    for instance in &level.instances {
        let node = &level.nodes[instance.node as usize];
        let id = match (&node.element, node.name.strip_prefix("product-")) {
            (Some(element), _) => format!("{:032x}", uuid_of(&element.global_id)),
            (None, Some(rest)) => rest[..36].replace('-', ""),
            (None, None) => node.name.clone(),
        };
        let bounds = all.entry(id).or_insert(Bounds::EMPTY);
        *bounds = bounds.union(instance.bounds);
    }
    all
}

#[test_with::env(ARCSTEP_BUILDINGS)]
#[test]
fn real_elements_lie_within_a_centimetre_of_ifcopenshells() {
    let folder = std::fs::read_dir(std::env::var_os("ARCSTEP_BUILDINGS").unwrap()).unwrap();
    let paths = folder.map(|entry| entry.unwrap().path());
    let (mut count, mut faults) = (0, Vec::new());
    for path in paths.filter(|path| path.extension().is_some_and(|it| it == "ifc")) {
        let ours = bounds_by_id(&path);
        for (id, theirs) in bounds_by_id(&path.with_extension("glb")) {
            let error = ours.get(&id).map_or(f32::INFINITY, |ours| {
                (ours.min - theirs.min)
                    .abs()
                    .max((ours.max - theirs.max).abs())
                    .max_element()
            });
            count += 1;
            if error > 0.01 {
                faults.push(format!("{}: {id} by {error} m", path.display()));
            }
        }
    }
    println!("{count} elements");
    faults.truncate(30);
    assert!(count > 0 && faults.is_empty(), "{faults:#?}");
}
