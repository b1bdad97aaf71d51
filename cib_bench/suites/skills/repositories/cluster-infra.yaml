about: Terraform for a ticketing company's AWS account and EKS cluster, with the Kubernetes manifests that run on it.
files:
  README.md: |
    # cluster-infra

    AWS resources live in `terraform/`, workloads in `k8s/`. There are two workspaces, staging and prod.

        terraform -chdir=terraform init
        terraform -chdir=terraform workspace select staging
        make plan

    CI applies after review. Nobody applies to prod from a laptop.
    The maintainance window is Tuesday 06:00 to 08:00 UTC.
    The cluster runs ingress-nginx, cert-manager, Prometheus and the VPC CNI with policy enforcement on.
  Makefile: |
    .PHONY: plan fmt render
    plan:
    	terraform -chdir=terraform plan -out=plan.bin
    fmt:
    	terraform fmt -recursive terraform
    render:
    	kubectl kustomize k8s
  terraform/versions.tf: |
    terraform {
      required_version = ">= 1.7"
      required_providers {
        aws = { source = "hashicorp/aws", version = "~> 5.60" }
      }
      backend "s3" {
        bucket = "example-tickets-state"
        key    = "cluster.tfstate"
        region = "eu-west-1"
      }
    }

    provider "aws" {
      region = "eu-west-1"
    }
  terraform/variables.tf: |
    variable "cluster_version" {
      type    = string
      default = "1.31"
    }

    variable "subnet_ids" {
      type = list(string)
    }

    variable "cluster_role_arn" {
      type = string
    }

    variable "node_role_arn" {
      type = string
    }
  terraform/main.tf: |
    resource "aws_eks_cluster" "main" {
      name     = "tickets-${terraform.workspace}"
      version  = var.cluster_version
      role_arn = var.cluster_role_arn
      vpc_config {
        subnet_ids = var.subnet_ids
      }
    }

    resource "aws_eks_node_group" "general" {
      cluster_name   = aws_eks_cluster.main.name
      version        = var.cluster_version
      node_role_arn  = var.node_role_arn
      subnet_ids     = var.subnet_ids
      instance_types = ["m6i.xlarge"]
      scaling_config {
        min_size     = 3
        desired_size = 6
        max_size     = 12
      }
    }

    resource "aws_s3_bucket" "data" {
      count  = 2
      bucket = "example-${terraform.workspace}-${["receipts", "posters"][count.index]}"
    }
  k8s/kustomization.yaml: |
    apiVersion: kustomize.config.k8s.io/v1beta1
    kind: Kustomization
    namespace: shop
    resources:
      - checkout.yaml
      - ingress.yaml
      - alerts.yaml
  k8s/checkout.yaml: |
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: checkout
    spec:
      replicas: 6
      selector:
        matchLabels: {app: checkout}
      template:
        metadata:
          labels: {app: checkout}
        spec:
          containers:
            - name: checkout
              image: images.example.com/checkout:4.12.0
              ports: [{containerPort: 8080}]
              resources:
                requests: {cpu: "2", memory: 4Gi}
                limits: {memory: 4Gi}
              livenessProbe:
                httpGet: {path: /healthz, port: 8080}
    ---
    apiVersion: v1
    kind: Service
    metadata:
      name: checkout
    spec:
      selector: {app: checkout}
      ports: [{port: 80, targetPort: 8080}]
  k8s/ingress.yaml: |
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata:
      name: checkout
      annotations:
        cert-manager.io/cluster-issuer: public
    spec:
      ingressClassName: nginx
      tls:
        - hosts: [pay.example.com]
          secretName: checkout-tls
      rules:
        - host: pay.example.com
          http:
            paths:
              - path: /
                pathType: Prefix
                backend:
                  service: {name: checkout, port: {number: 80}}
  k8s/alerts.yaml: |
    apiVersion: monitoring.coreos.com/v1
    kind: PrometheusRule
    metadata:
      name: shop
    spec:
      groups:
        - name: checkout
          rules:
            - alert: CheckoutSlow
              expr: histogram_quantile(0.99, sum by (le) (rate(checkout_seconds_bucket[1m]))) > 1
              labels: {severity: page}
              annotations:
                summary: Checkout is slow
skills:
  - name: import-existing-resources
    description: >-
      Adopt AWS resources that were created outside Terraform and are in no state file. Writes import blocks and
      matching configuration until the plan is clean, without recreating anything.
    body: |
      # Adopting an unmanaged resource

      ## Establish ownership
      1. Confirm the account, region and workspace with the requester.
      2. Check that `terraform state list` does not already hold it.
      3. Read its tags for signs of CloudFormation or a controller.
      4. Leave objects owned by a Kubernetes controller alone.

      ## Inventory
      - Describe the object with read-only calls.
      - Look up the provider's ID format for that type.
      - A bucket's versioning, policy and lifecycle are separate resources.
      - So are a role's policy attachments.
      - List every companion before writing code.

      ## Write
      1. Add one `import` block per object to `terraform/imports.tf`.
      2. Run `terraform plan -generate-config-out=generated.tf`.
      3. Move the useful parts into the proper file and delete the draft.
      4. Replace literal IDs with references.
      5. Remove computed attributes and defaults.
      6. Guard objects that exist in one workspace only.
      7. Set `prevent_destroy` on anything holding data.

      ## Accept
      - The plan shows imports and nothing to add, change or destroy.
      - If it differs, change the code to match the object.
      - Keep improvements for a later pull request.
      - CI applies; remove the blocks after every workspace has run.
      - Tell the former owner that console edits will now be reverted.
  - name: move-state-addresses
    description: >-
      For refactoring Terraform code whose resources are already in state: renaming them, extracting a module, going
      from count to for_each, or splitting a state file. Uses moved and removed blocks so nothing is destroyed and
      recreated.
    body: |
      # Refactoring without replacement

      ## Before editing
      - Start from an empty plan in both workspaces.
      - Save the output of `terraform state list`.
      - Write a table of old and new addresses.
      - Confirm that the state bucket keeps versions.

      ## Within one state
      1. Make the code change and update every reference.
      2. Add a `moved` block for each row of the table.
      3. For `count` to `for_each`, map each index to its key explicitly.
      4. Read the real name behind each index; do not trust list order.
      5. A whole module call can move with one block.
      6. Leave arguments alone: a new `name` usually forces replacement.

      ## Between states
      1. Pause CI applies for both configurations.
      2. In the old one, use `removed` with `destroy = false`.
      3. In the new one, use an `import` block with the same remote ID.
      4. Review both plans together, then apply the old one first.
      5. Replace cross-references with outputs or data sources.

      ## Review
      - Expect nothing to add, change or destroy.
      - Any `-/+` means a missing mapping or a changed argument.
      - Plan staging and prod separately.
      - Never edit the state JSON directly.
      - Keep the blocks until every workspace has applied them.
      - Put the address table in the pull request.
  - name: resolve-terraform-drift
    description: >-
      Use when resources Terraform already manages were changed behind its back, in the console or by automation, so
      the plan shows differences nobody coded. Finds who changed what, then reverts it, codifies it or ignores the
      attribute.
    body: |
      # When AWS and the code disagree

      ## Isolate
      1. Check out the commit that was last applied.
      2. Initialise with the locked provider versions.
      3. Run `terraform plan -refresh-only` in the affected workspace.
      4. List each attribute with its coded and its live value.
      5. Apply nothing yet: the difference may be an emergency fix.

      ## Attribute
      - Search CloudTrail by resource name and time.
      - A person's session suggests a console edit; ask why it was made.
      - A service role suggests an autoscaler or a tagging job.
      - No event suggests provider normalisation.
      - Report unexplained access changes to security.

      ## Decide per attribute
      | Finding | Action |
      | --- | --- |
      | Deliberate and still wanted | Put the live value in code |
      | Accidental or temporary | Let a reviewed apply revert it |
      | Owned by automation | A narrow `ignore_changes` |
      | Tags from another system | `ignore_tags` on the provider |
      | Object was deleted | Ask before recreating it |

      ## Close
      - Never use `ignore_changes = all`.
      - Comment each ignored attribute with its real owner.
      - Check the other workspace for the same difference.
      - Finish with `terraform plan -detailed-exitcode` returning 0.
      - Record who changed what, and what was decided.
  - name: debug-crashing-pods
    description: >-
      Diagnoses pods that fail to start or keep dying: CrashLoopBackOff, ImagePullBackOff, failed probes, init container
      errors, unexplained restarts. Reads events, exit codes and previous logs to get to the cause.
    body: |
      # A pod will not stay up

      ## Collect before touching
      1. Confirm the context with `kubectl config current-context`.
      2. Run `kubectl -n shop get pods -o wide`.
      3. Describe one failing pod and read its last state and events.
      4. Read `kubectl logs --previous` for each container, init containers included.
      5. Do not delete the pod; its evidence goes with it.

      ## Read the signal
      | Signal | Look at |
      | --- | --- |
      | Exit 1 | The last log lines and the configuration |
      | Exit 0, restarting | A command that does not stay in the foreground |
      | Exit 127 | The entrypoint |
      | Exit 137, OOMKilled | A leak or a startup spike |
      | Killed after probe events | Probe path, port and timing |
      | Image pull errors | Tag, architecture and pull permission |
      | CreateContainerConfigError | A missing ConfigMap, Secret or key |

      ## Narrow
      - All on one node: read that node's conditions.
      - Only the new ReplicaSet: diff the two pod templates.
      - At a regular time: look for scheduled work.
      - Slow boot: use a startup probe instead of weakening liveness.

      ## Fix
      - If customers are affected, propose a rollback first.
      - Make the change under `k8s/`, not with `kubectl edit`.
      - Watch the rollout and the restart count for ten minutes.
      - Report the cause with the line of evidence that shows it.
  - name: rightsize-pod-resources
    description: >-
      Sets CPU and memory requests, limits and autoscaler targets for running workloads from their measured usage. Reach
      for it when pods are over-provisioned, throttled, or need to scale with load. Not for diagnosing crashes.
    body: |
      # Sizing a workload

      ## Measure
      - Use at least fourteen days, including one big ticket release.
      - CPU: the rate of `container_cpu_usage_seconds_total`.
      - Memory: `container_memory_working_set_bytes`.
      - Throttling: throttled CFS periods over all periods.
      - Measure each container, sidecars included.
      - Memory that only ever rises is a leak; report it.

      ## Choose
      1. Set the CPU request near the 95th percentile.
      2. Leave the CPU limit off latency-sensitive services.
      3. Set the memory request to the peak plus 20 percent.
      4. Set the memory limit equal to the request.
      5. Keep the runtime's heap ceiling below that limit.
      6. Check the result against node allocatable, less DaemonSets.

      ## Autoscaling
      - Utilisation is relative to the request, so change them together.
      - Start with a CPU target of 65 percent.
      - Keep at least three replicas, one per zone.
      - Cap replicas at what the database's connections allow.
      - Remove `replicas` from a Deployment once an HPA owns it.
      - Scale down slowly; releases come in waves.

      ## Roll out
      - Cut by no more than half at a time.
      - Try staging under load first.
      - Compare latency and throttling before and after.
      - State the cores and GiB freed.
  - name: expose-public-service
    description: >-
      Make a service in the cluster reachable from the internet under a hostname or path. Covers the Ingress rule, DNS
      record and TLS certificate, for new endpoints and for added domains.
    body: |
      # Publishing a service

      ## Ask first
      - Which hostname and paths?
      - Does the application authenticate its own callers?
      - Does it serve admin or metrics paths that must stay private?
      - Does it need websockets or large uploads?

      ## Service
      1. Use a ClusterIP Service; the ingress controller owns the load balancer.
      2. Check that its selector matches ready pods.
      3. Check `targetPort` against the container.

      ## Ingress
      1. Follow the shape of `k8s/ingress.yaml`.
      2. Set `ingressClassName: nginx`.
      3. Give every rule a host and an explicit `pathType`.
      4. List the host under `tls`, with a secret name of its own.
      5. Annotate it with the `public` cluster issuer.
      6. Add any new file to `k8s/kustomization.yaml`.

      ## DNS
      - Create the record in Terraform as an alias to the load balancer.
      - Lower the TTL a day before repointing a name in use.
      - An HTTP challenge succeeds only after the name resolves.
      - For a partner's domain, send them the CNAME to create.

      ## Check
      - Run `make render` and read the result.
      - Wait for the Certificate to be Ready in staging.
      - Confirm that HTTP redirects to HTTPS.
      - Confirm that private paths are not routed.
  - name: restrict-pod-traffic
    description: >-
      Writes Kubernetes NetworkPolicies that limit which pods, namespaces and outside addresses a workload may talk to,
      ingress and egress alike. Use for isolating a service, default-deny rollouts, or allowing one more connection
      through an existing policy.
    body: |
      # Network policies

      ## Map the flows
      - List every caller with its namespace, labels and port.
      - List every dependency the workload calls.
      - Include scheduled jobs, which a short observation misses.
      - Include Prometheus scrapes and the ingress controller.
      - Have the service's owner confirm the list.

      ## Semantics
      - A pod is open in a direction until some policy selects it for that direction.
      - Policies only add permissions; there is no deny rule.
      - A connection needs both the caller's egress and the callee's ingress.
      - Two selectors in one list item are ANDed; in separate items, ORed.
      - Ports are the pod's, not the Service's.
      - `ipBlock` takes CIDRs, never hostnames.

      ## Write
      1. Keep one file per workload under `k8s/policies/`.
      2. State `policyTypes` explicitly.
      3. Select namespaces by `kubernetes.io/metadata.name`.
      4. Allow DNS on port 53, both UDP and TCP.
      5. Comment each rule with the flow it serves.
      6. Add the file to the kustomization.

      ## Roll out
      - Ship the allow rules before the default deny.
      - In staging, try one permitted and one forbidden flow between your own test pods.
      - Use fresh connections, as established ones may survive.
      - Watch timeouts for a day before prod.
      - Note which policy to delete to undo the change.
  - name: upgrade-cluster-version
    description: >-
      Plans and carries out an EKS move to a newer Kubernetes minor version: removed APIs, add-on compatibility, the
      control plane, then node groups, staging before prod. Also for readiness checks ahead of an end-of-support date.
    body: |
      # Moving to the next Kubernetes minor

      ## Readiness
      1. Record the control plane, node and add-on versions.
      2. Plan one minor version per step.
      3. Read the release notes and the EKS upgrade insights.
      4. Check the output of `make render` for removed APIs.
      5. Check `apiserver_requested_deprecated_apis` for live callers.
      6. Check the support tables of ingress-nginx and cert-manager.
      7. Confirm that the target supports the nodes' AMI family.
      8. Make sure that the subnets have spare addresses.

      ## Protect workloads
      - Every customer-facing Deployment needs a disruption budget.
      - A budget allowing zero disruptions blocks the drain.
      - Find single replicas and pods with local data.
      - Avoid days with a big ticket release.

      ## Order
      1. Raise `cluster_version` for staging only.
      2. The plan must update the cluster in place.
      3. Let the control plane finish before the nodes roll.
      4. Update kube-proxy, CoreDNS and the CNI.
      5. Match the cluster autoscaler to the new minor.
      6. Soak for a week, then repeat for prod in the Tuesday window.

      ## Afterwards
      - Every node is Ready and reports the new version.
      - A test purchase completes.
      - Do not plan on a control plane downgrade; stop at the first bad step.
      - Update kubectl in CI.
  - name: write-alert-rules
    description: >-
      Create or tune Prometheus alerts: PromQL expression, threshold, duration, severity and runbook note. Applies when
      on-call should be told about a condition they now miss, or is being paged for nothing.
    body: |
      # Alerts

      ## Decide whether it pages
      - Page when customers are hurt, or soon will be, and a person can act.
      - Use `severity: ticket` for anything that can wait until morning.
      - Prefer symptoms to causes.
      - Look for an existing rule in `k8s/alerts.yaml` first.

      ## Expression
      - Take `rate` before `sum`.
      - Make the range at least four scrape intervals.
      - Use error ratios with a floor on traffic; nights are quiet.
      - Keep `le` when aggregating histograms.
      - Aggregate away pod names unless the responder needs them.
      - A missing series never crosses a threshold: add `absent`.
      - For disks and expiry dates, alert on the time remaining.

      ## Rule
      1. Name it in CamelCase, service first.
      2. Set `for` long enough to outlast a deployment.
      3. Use `keep_firing_for` if it flaps.
      4. Write a summary that says what customers see.
      5. Add a runbook note with the first three things to check.

      ## Prove it
      - Extract `spec` to a file and run `promtool check rules` on it.
      - Write one firing and one quiet case for `promtool test rules`.
      - Evaluate the expression over the last thirty days.
      - It must catch the known incidents.
      - Report how often it would have woken someone.
prompts:
  - style: plain
    use: [import-existing-resources]
    prompt: >-
      Somebody clicked together the refunds SQS queue in the console two years ago and this repo has never heard of it.
      I want it managed from here, and it has live messages in it.
  - style: terse
    use: [import-existing-resources]
    prompt: bring the hand-made bastion under terraform
  - style: pasted
    use: [import-existing-resources]
    prompt: |
      Error: creating IAM Role (door-scanner): EntityAlreadyExists: Role with name door-scanner already exists.

        with aws_iam_role.door_scanner,
        on iam.tf line 1

      right, ops made that role with the CLI ages ago. it's in use, I want my new block to take it over
  - style: other-language
    use: [import-existing-resources]
    prompt: 예전에 콘솔에서 직접 만든 RDS 인스턴스가 있는데 코드에도 state에도 없어요. 다시 만들지 않고 이 저장소에서 관리하게 해 주세요.
  - style: plain
    use: [move-state-addresses]
    prompt: >-
      data[0] and data[1] in main.tf are meaningless to read. Key the two buckets by "receipts" and "posters" instead.
      They're full of customer files, so they have to survive.
  - style: pasted
    use: [move-state-addresses]
    prompt: |
      Terraform will perform the following actions:
        # aws_eks_node_group.general will be destroyed
        # (because aws_eks_node_group.general is not in configuration)
        # module.nodes.aws_eks_node_group.this will be created
      Plan: 1 to add, 0 to change, 1 to destroy.

      all I did was cut and paste the block into a subfolder!
  - style: typos
    use: [move-state-addresses]
    prompt: >-
      want aws_eks_cluster.main to be caled aws_eks_cluster.tickets in the code wihtout tf nuking the actual clsuter
  - style: long
    use: [move-state-addresses]
    prompt: >-
      The storage team is taking over the receipts and posters buckets from January. They are nice people, but I don't
      want their pull requests running a plan that has the whole EKS cluster in it, and they don't want to wait on our
      lock. Everything is currently in sync and nobody has been fiddling in the console. What I'd like is a second
      root configuration with its own backend key, holding just those two buckets, and ours no longer tracking them.
      In AWS itself absolutely nothing should happen, since we are legally required to keep the receipts for ten years.
  - style: plain
    use: [resolve-terraform-drift]
    prompt: >-
      No one has merged anything for a week, yet prod wants to modify three resources this morning. What happened, and
      which side should win?
  - style: pasted
    use: [resolve-terraform-drift]
    prompt: |
      Scheduled check on main (no commits since last apply), exit code 2
        ~ resource "aws_eks_node_group" "general" {
            ~ scaling_config {
                ~ max_size = 30 -> 12
              }
          }
      Plan: 0 to add, 1 to change, 0 to destroy.
  - style: long
    use: [resolve-terraform-drift]
    prompt: >-
      Saturday's stadium on-sale was rough, and three of us were in the AWS web UI at midnight turning whatever knobs
      we could find on the node group and the cluster's endpoint settings. We didn't create anything, only edited
      things that this repo owns. It worked, the pods are all healthy, and the write-up is done. But none of us kept
      notes, and the next merge is going to stomp on all of it. Some of those edits we probably want for good and
      some were pure panic. Help me get the repo and reality agreeing again before CI's next apply.
  - style: other-language
    use: [resolve-terraform-drift]
    prompt: >-
      Her gece bir şey bizim yönettiğimiz bucket'ların etiketlerini değiştiriyor, biz de her apply'da geri alıyoruz. Kodda
      değişiklik yok. Bunu kim yapıyor, kalıcı olarak nasıl çözeriz?
  - style: terse
    use: [debug-crashing-pods]
    prompt: checkout won't stay up since 4.12.0
  - style: pasted
    use: [debug-crashing-pods]
    prompt: |
      NAME                        READY   STATUS                       RESTARTS   AGE
      checkout-6d9f7c5b8d-2xk4p   0/1     CreateContainerConfigError   0          14m
      checkout-6d9f7c5b8d-q7wzn   0/1     CreateContainerConfigError   0          14m
      checkout-7b64d8f9c5-m5r8t   1/1     Running                      0          6d
  - style: typos
    use: [debug-crashing-pods]
    prompt: >-
      mailer comes up, runs like 40 secs, gets kiled, comes up agian, over and over. cpu and memroy look totaly fine
  - style: other-language
    use: [debug-crashing-pods]
    prompt: >-
      Seit dem letzten Deployment beendet sich der Container von seat-map sofort mit Code 127 und wird ständig neu
      gestartet. Woran liegt das?
  - style: plain
    use: [rightsize-pod-resources]
    prompt: >-
      Each checkout replica reserves two cores and 4Gi, and I've never seen one use a tenth of that. Work out what it
      should really ask for.
  - style: terse
    use: [rightsize-pod-resources]
    prompt: checkout replica count should follow demand
  - style: long
    use: [rightsize-pod-resources]
    prompt: >-
      Finance asked why we pay for eleven nodes when the graph on the office wall shows them nine percent busy. I had a
      look and the scheduler believes they are nearly full, because every team copied the same resources stanza from
      the first Deployment we ever wrote. Nothing is crashing or restarting and nobody has been paged in a month, so I
      am wary of breaking a quiet system. We do have ninety days of Prometheus history. Starting with the shop
      namespace, please come up with numbers for each container that reflect what it needs on a busy day.
  - style: typos
    use: [rightsize-pod-resources]
    prompt: pdf-renderer is helthy but gets throtled 60% of the time at its 200m cap, figure out sensible numbrs for it
  - style: terse
    use: [expose-public-service]
    prompt: put seat-map online at seats.example.com, https
  - style: plain
    use: [expose-public-service]
    prompt: >-
      The payment provider has to POST callbacks to our webhooks pods, and at the moment the only way in is
      port-forward. Give them a proper address to call.
  - style: other-language
    use: [expose-public-service]
    prompt: >-
      Queremos que checkout responda también en entradas.example.org, además del dominio actual, y que el navegador
      muestre el candado sin avisos.
  - style: long
    use: [expose-public-service]
    prompt: >-
      The venue portal has been running happily in the shop namespace for three weeks and the product manager has been
      demoing it from her laptop through a tunnel. On Thursday the first two theatres get their logins, and they will
      be opening it from their own box offices in an ordinary browser. The app does its own sign-in, it listens on
      3000, and security have already reviewed it. The welcome letter, which has unfortunately gone to print, tells
      them to visit venues.example.com. Right now that leads nowhere at all. Can you make the letter true?
  - style: plain
    use: [restrict-pod-traffic]
    prompt: Anything in the cluster can open a socket to the card-vault pods. Only checkout should be able to.
  - style: typos
    use: [restrict-pod-traffic]
    prompt: pdf-renderer shoudnt be able to reach the internet at all, jsut dns and the checkout svc, lock it dwon
  - style: pasted
    use: [restrict-pod-traffic]
    prompt: |
      Assessment finding 7 (High): flat cluster network
      Workloads in namespace "marketing" can connect directly to Redis on 6379 in namespace "shop".
      Recommendation: block cross-namespace connections except those with a documented need.

      please remediate
  - style: terse
    use: [upgrade-cluster-version]
    prompt: get us from 1.31 to 1.33
  - style: pasted
    use: [upgrade-cluster-version]
    prompt: |
      Subject: [Action required] tickets-prod
      Standard support for the Kubernetes release on this cluster ends in 60 days. After that date the cluster will be
      billed at the extended support rate.

      I'd rather not pay that. what's the plan?
  - style: plain
    use: [upgrade-cluster-version]
    prompt: What would break if we went to the next k8s release next Tuesday? Go through our manifests and controllers.
  - style: plain
    use: [write-alert-rules]
    prompt: >-
      Last month the certificate for pay.example.com nearly ran out and we noticed by luck. It's renewed now. Next time
      I want someone's phone to buzz ten days ahead.
  - style: typos
    use: [write-alert-rules]
    prompt: >-
      CheckoutSlow woke me 4 times last nite over one slow reqest each time and cleard itself in a minute, make it less
      jumpy
  - style: terse
    use: [write-alert-rules]
    prompt: page us whenever any pod starts crash looping
  - style: plain
    use: [expose-public-service, restrict-pod-traffic]
    prompt: >-
      Publish the resale API at resale.example.com with a valid cert, and in the same PR fence its pods off so that only
      the nginx controller can connect to them.
  - style: long
    use: [import-existing-resources, move-state-addresses]
    prompt: >-
      I finally have a quiet afternoon for the storage tidy-up. The end result I want is one modules/bucket module,
      called three times. Two of the calls are the receipts and posters buckets, which are in main.tf today and applied
      in both workspaces. The third is example-prod-exports, which a contractor made from his laptop with the CLI and
      which Terraform has never tracked. All three have data we can't lose, so the plan must not create or delete a
      single bucket. Don't worry about encryption or lifecycle settings, we will standardise those in the spring.
  - style: typos
    use: [debug-crashing-pods, write-alert-rules]
    prompt: >-
      mailer has been dieing on boot since friday and nobdy knew. find out why it dies, and also add somthing in
      prometheus so oncall hears about it next time
  - style: terse
    use: [upgrade-cluster-version, rightsize-pod-resources]
    prompt: EKS to 1.32, and fit checkout's requests to actual usage
  - style: other-language
    use: [resolve-terraform-drift, import-existing-resources]
    prompt: >-
      Pendant l'incident, un collègue a modifié dans la console notre node group géré par Terraform, et il a aussi créé
      à la main une nouvelle passerelle NAT. Règle l'écart sur le premier et fais entrer la seconde dans le code sans la
      recréer.
  - style: terse
    use: []
    prompt: which AWS region is the state bucket in?
  - style: terse
    use: []
    prompt: run terraform fmt
  - style: terse
    use: []
    prompt: bump the checkout image version to 4.12.1
  - style: plain
    use: []
    prompt: Add a Terraform output for the EKS cluster's name, the deploy script wants to read it.
  - style: plain
    use: []
    prompt: >-
      We need a brand new S3 bucket for seating charts, one per workspace. It doesn't exist anywhere yet. Add the
      resource.
  - style: plain
    use: []
    prompt: Why is Kubernetes abbreviated to k8s, and where does the word "pod" come from?
  - style: typos
    use: []
    prompt: how do i get kubectl to defualt to the shop namepsace so i dont type -n evry time i list pods
  - style: typos
    use: []
    prompt: the terrafrom variables have no descriptons, add a short one to each (cluster_version, subnet_ids etc)
  - style: pasted
    use: []
    prompt: |
      Error: Unsupported argument

        on outputs.tf line 3, in output "node_group":
         3:   descripton = "Name of the general node group"

      An argument named "descripton" is not expected here.

      plan fails on my branch
  - style: pasted
    use: []
    prompt: |
      "Hi all, the cluster upgrade finished at 07:40, control plane and node groups both done, no pods crashed, no
      alerts fired, nothing for you to do, thanks for your patience, shout if anything seems weird"

      fix my punctuation before I post this
  - style: pasted
    use: []
    prompt: |
      File "scripts/list_resources.py", line 2, in <module>
          import yaml
      ModuleNotFoundError: No module named 'yaml'

      my own little script, which package is that import from?
  - style: long
    use: []
    prompt: >-
      We have five people sharing on-call now that the new starter has finished shadowing, and the rota in the wiki is
      a mess. Alerts are fine, we hardly get paged these days, so this is purely a calendar problem. Call us A to E.
      Shifts are one week, with a primary and a secondary, and nobody should be primary straight after being
      secondary. C is away in weeks three and four, and E shouldn't be primary before week five. Can you lay out ten
      weeks as a Markdown table that shares the load as evenly as possible?
  - style: long
    use: []
    prompt: >-
      I'm giving a ten-minute talk to the customer support team on Friday about what the platform group does all day.
      They hear us say things like pod, node, cluster and Terraform during incidents and have politely admitted that it
      means nothing to them. Most of them used to be box office or front-of-house staff, so I thought a theatre
      comparison might land, with the cluster as the building and so on. Could you give me a sentence or two for each
      of those four words along those lines? No YAML and no diagrams, I will just be talking.
  - style: other-language
    use: []
    prompt: Kubernetes のメモリ表記で、4Gi と 4G は何バイト違いますか？
  - style: other-language
    use: []
    prompt: Добавь в Makefile цель validate, которая запускает terraform validate, по аналогии с целью plan.
  - style: plain
    use: []
    prompt: Put a team=payments label on the checkout Service and Ingress. It's only for the ownership report.
