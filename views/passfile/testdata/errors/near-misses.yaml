files:
  claims:
    paths: claims.dat
    fields: [{name: line, length: 3}, {name: branch, length: 2}]
  branches: {paths: branches.csv, fields: [id, region]}
lookups:
  office: {file: branches, match: {id: branch}}
views:
  motor:
    source: claims
    where: line = "MOTOR" OR line = "MOT  " OR line < "MOTOR"
                ^ warning: line has at most 3 characters, so it never equals "MOTOR"
    columns:
      - {name: region, value: region}
                              ^ unknown field region in claims (branches has it: write office.region)
      - {name: id, value: office.id}
