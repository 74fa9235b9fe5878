//! Writes IFC files of extruded boxes. Its arguments are in metres and in IFC's axes, with Z up.

use std::fmt::Write;

/// The two ends of a box along each axis.
pub type Extents = [[f64; 2]; 3];

pub struct Ifc {
    schema: &'static str,
    units_per_metre: f64,
    records: String,
    count: usize,
    context: usize,
    building: usize,
    building_placement: usize,
    /// The storey that new elements go in, and its placement, which they are relative to.
    storey: [usize; 2],
}

impl Ifc {
    /// An empty building whose site is at `site`.
    pub fn new(schema: &'static str, in_millimetres: bool, site: [f64; 3]) -> Self {
        let mut file = Self {
            schema,
            units_per_metre: if in_millimetres { 1000.0 } else { 1.0 },
            records: String::new(),
            count: 0,
            context: 0,
            building: 0,
            building_placement: 0,
            storey: [0; 2],
        };
        let prefix = if in_millimetres { ".MILLI." } else { "$" };
        let unit = file.add(format!("IFCSIUNIT(*,.LENGTHUNIT.,{prefix},.METRE.)"));
        let units = file.add(format!("IFCUNITASSIGNMENT((#{unit}))"));
        let axes = file.axes([0.0; 3]);
        file.context = file.add(format!(
            "IFCGEOMETRICREPRESENTATIONCONTEXT($,'Model',3,1.E-05,#{axes},$)"
        ));
        let project = file.rooted(
            "IFCPROJECT",
            &format!("'Project',$,$,$,$,(#{}),#{units}", file.context),
        );
        let axes = file.axes(site);
        let placement = file.add(format!("IFCLOCALPLACEMENT($,#{axes})"));
        let site = file.rooted(
            "IFCSITE",
            &format!("'Site',$,$,#{placement},$,$,.ELEMENT.,$,$,$,$,$"),
        );
        let placement = file.placement(placement, [0.0; 3]);
        file.building = file.rooted(
            "IFCBUILDING",
            &format!("'House',$,$,#{placement},$,$,.ELEMENT.,$,$,$"),
        );
        file.building_placement = placement;
        file.aggregate(project, site);
        file.aggregate(site, file.building);
        file
    }

    pub fn add(&mut self, record: String) -> usize {
        self.count += 1;
        writeln!(self.records, "#{}={record};", self.count).unwrap();
        self.count
    }

    /// Adds a record that has a GlobalId, which is its number in 22 digits.
    pub fn rooted(&mut self, class: &str, attributes: &str) -> usize {
        self.add(format!("{class}('{:022}',$,{attributes})", self.count + 1))
    }

    fn aggregate(&mut self, whole: usize, part: usize) {
        self.rooted("IFCRELAGGREGATES", &format!("$,$,#{whole},(#{part})"));
    }

    fn length(&self, metres: f64) -> String {
        format!("{:.4}", metres * self.units_per_metre)
    }

    fn axes(&mut self, at: [f64; 3]) -> usize {
        let point = self.add(format!(
            "IFCCARTESIANPOINT(({}))",
            at.map(|it| self.length(it)).join(",")
        ));
        self.add(format!("IFCAXIS2PLACEMENT3D(#{point},$,$)"))
    }

    fn placement(&mut self, parent: usize, at: [f64; 3]) -> usize {
        let axes = self.axes(at);
        self.add(format!("IFCLOCALPLACEMENT(#{parent},#{axes})"))
    }

    pub fn storey(&mut self, name: &str, elevation: f64) {
        let placement = self.placement(self.building_placement, [0.0, 0.0, elevation]);
        let attributes = format!(
            "'{name}',$,$,#{placement},$,$,.ELEMENT.,{}",
            self.length(elevation)
        );
        let storey = self.rooted("IFCBUILDINGSTOREY", &attributes);
        self.aggregate(self.building, storey);
        self.storey = [storey, placement];
    }

    pub fn solid(&mut self, extents: Extents) -> usize {
        let [x, y, z] = extents;
        let [width, depth, height] = extents.map(|[from, to]| self.length(to - from));
        let centre = self.add("IFCCARTESIANPOINT((0.,0.))".into());
        let position = self.add(format!("IFCAXIS2PLACEMENT2D(#{centre},$)"));
        let profile = self.add(format!(
            "IFCRECTANGLEPROFILEDEF(.AREA.,$,#{position},{width},{depth})"
        ));
        let axes = self.axes([x[0].midpoint(x[1]), y[0].midpoint(y[1]), z[0]]);
        let up = self.add("IFCDIRECTION((0.,0.,1.))".into());
        self.add(format!(
            "IFCEXTRUDEDAREASOLID(#{profile},#{axes},#{up},{height})"
        ))
    }

    pub fn paint(&mut self, solid: usize, [red, green, blue]: [f32; 3], transparency: f32) {
        let colour = self.add(format!("IFCCOLOURRGB($,{red:?},{green:?},{blue:?})"));
        let look = self.add(format!(
            "IFCSURFACESTYLERENDERING(#{colour},{transparency:?},$,$,$,$,$,$,.NOTDEFINED.)"
        ));
        let style = self.add(format!("IFCSURFACESTYLE('Paint',.BOTH.,(#{look}))"));
        let assignment = self.add(format!("IFCPRESENTATIONSTYLEASSIGNMENT((#{style}))"));
        self.add(format!("IFCSTYLEDITEM(#{solid},(#{assignment}),$)"));
    }

    /// `rest` is the attributes that follow the product's shape.
    fn product(&mut self, class: &str, name: &str, solids: &[usize], rest: &str) -> usize {
        let items = Vec::from_iter(solids.iter().map(|solid| format!("#{solid}"))).join(",");
        let body = self.add(format!(
            "IFCSHAPEREPRESENTATION(#{},'Body','SweptSolid',({items}))",
            self.context
        ));
        let shape = self.add(format!("IFCPRODUCTDEFINITIONSHAPE($,$,(#{body}))"));
        let placement = self.placement(self.storey[1], [0.0; 3]);
        self.rooted(class, &format!("'{name}',$,$,#{placement},#{shape},{rest}"))
    }

    pub fn element_of(&mut self, class: &str, name: &str, solids: &[usize]) -> usize {
        let element = self.product(class, name, solids, "$,$,$");
        self.rooted(
            "IFCRELCONTAINEDINSPATIALSTRUCTURE",
            &format!("$,$,(#{element}),#{}", self.storey[0]),
        );
        element
    }

    pub fn element(&mut self, class: &str, name: &str, extents: Extents) -> usize {
        let solid = self.solid(extents);
        self.element_of(class, name, &[solid])
    }

    pub fn space(&mut self, name: &str, long_name: &str, extents: Extents) {
        let solid = self.solid(extents);
        let space = self.product(
            "IFCSPACE",
            name,
            &[solid],
            &format!("'{long_name}',.ELEMENT.,.INTERNAL.,$"),
        );
        self.aggregate(self.storey[0], space);
    }

    pub fn opening(&mut self, wall: usize, extents: Extents) {
        let solid = self.solid(extents);
        let opening = self.product("IFCOPENINGELEMENT", "Hole", &[solid], "$");
        self.rooted("IFCRELVOIDSELEMENT", &format!("$,$,#{wall},#{opening}"));
    }

    /// Adds a hall from x = 0 to 4 and a kitchen on to 8, from y = 0 to 4, with no slab. The door
    /// between them has a wall's name, and the window in the east wall is as tall as a door.
    pub fn two_rooms(&mut self) {
        let high = [0.0, 2.8];
        for y in [[-0.2, 0.0], [4.0, 4.2]] {
            self.element("IFCWALL", "Side", [[-0.2, 8.2], y, high]);
        }
        self.element("IFCWALL", "West", [[-0.2, 0.0], [0.0, 4.0], high]);
        for (x, class, name) in [
            (4.0, "IFCDOOR", "Wall type 3"),
            (8.1, "IFCWINDOW", "Garden door"),
        ] {
            let wall = self.element("IFCWALL", "Cross", [[x - 0.1, x + 0.1], [0.0, 4.0], high]);
            self.opening(wall, [[x - 0.2, x + 0.2], [1.5, 2.5], [0.0, 2.1]]);
            self.element(class, name, [[x - 0.02, x + 0.02], [1.5, 2.5], [0.0, 2.1]]);
        }
        self.element(
            "IFCFURNISHINGELEMENT",
            "Island",
            [[5.5, 6.5], [1.5, 2.5], [0.0, 0.9]],
        );
        self.space("1", "Hall", [[0.0, 3.9], [0.0, 4.0], high]);
        self.space("2", "K\\X2\\00FC\\X0\\che", [[4.1, 8.0], [0.0, 4.0], high]);
    }

    pub fn slab(&mut self) -> usize {
        self.element("IFCSLAB", "Slab", [[-0.2, 8.2], [-0.2, 4.2], [-0.2, 0.0]])
    }

    pub fn text(&self) -> String {
        format!(
            "ISO-10303-21;\nHEADER;\nFILE_DESCRIPTION((''),'2;1');\nFILE_NAME('','',(''),(''),'','','');\n\
             FILE_SCHEMA(('{}'));\nENDSEC;\nDATA;\n{}ENDSEC;\nEND-ISO-10303-21;\n",
            self.schema, self.records
        )
    }
}

/// A tower of storeys that are all alike, each of two rooms.
pub fn tower(storeys: u32) -> Ifc {
    let mut file = Ifc::new("IFC4", false, [0.0; 3]);
    for storey in 0..storeys {
        file.storey(&format!("Level {storey}"), 3.0 * f64::from(storey));
        file.two_rooms();
        file.slab();
    }
    file
}
